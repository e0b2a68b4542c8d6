import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { submitJob } from '../commands/jobs.ts';
import { purgeNode } from '../commands/nodes.ts';
import { serviceJob } from '../testing/samples.ts';
import { defaultWaitMs } from './blocking/read.ts';
import { mostItemsAtOnce } from './long-list.ts';
import { open } from './testing/call.ts';
import { guardedApi } from './testing/guarded-api.ts';

const count = mostItemsAtOnce + 50;
const headers = { 'X-Nomad-Token': 'owner' };

async function crowdedApi() {
  const api = await guardedApi();
  const nodeId = await api.join('large', { total: { cpuMhz: 1e6, memoryMiB: 1e6 }, datacenter: 'large' });
  const job = serviceJob('web', { count, job: { datacenters: ['large'] } });
  await api.cluster.execute((transaction) => submitJob(transaction, { job }));
  return { ...api, purge: () => api.cluster.execute((transaction) => purgeNode(transaction, nodeId)) };
}

test('a long list is sent in pieces, and reads as its pages do, for any caller and when pretty', async () => {
  const api = await crowdedApi();
  const first = await api.as('owner', `/v1/allocations?per_page=${mostItemsAtOnce}`);
  const rest = await api.owner(`/v1/allocations?next_token=${first.headers['x-nomad-nexttoken']}`);
  const whole = await api.as('owner', '/v1/allocations');
  expect([whole.headers['transfer-encoding'], whole.index]).toEqual(['chunked', first.index]);
  expect(whole.body).toEqual([...first.body, ...rest]);
  expect((await api.as(await api.token('viewer', 'read-only'), '/v1/allocations')).text).toBe(whole.text);
  expect(await api.owner('/v1/allocations?pretty')).toEqual(whole.body);
  expect(await api.as('owner', '/v1/allocations', { method: 'HEAD' })).toMatchObject({ status: 200, text: '' });
});

test('it shows the moment at which it was asked for, whatever changes while it is sent', async () => {
  const api = await crowdedApi();
  const before = await api.owner('/v1/allocations');
  const response = await open(`${api.url}/v1/allocations`, { headers });
  await api.purge();
  expect(await json(response)).toEqual(before);
});

test('a blocking query on it wakes when it changes', async () => {
  const api = await crowdedApi();
  const { index } = await api.as('owner', '/v1/allocations');
  const waiting = api.owner(`/v1/allocations?index=${index}`);
  await expect.poll(() => api.clock.waitsOf(defaultWaitMs)).toBe(1);
  await api.cluster.execute((transaction) => submitJob(transaction, { job: serviceJob('other') }));
  expect(await waiting).toHaveLength(count + 1);
});
