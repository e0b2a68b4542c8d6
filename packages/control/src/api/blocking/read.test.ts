import { expect, test } from 'vitest';
import { setNodeStatus } from '../../commands/nodes.ts';
import { systemJob, testApi } from '../testing/test-api.ts';
import { maxWaitMs } from './read.ts';

const waitMs = 77_000;

async function runningJob() {
  const api = await testApi();
  const nodeId = await api.join('a');
  await api.put('/v1/jobs', { Job: systemJob('dns') });
  await api.obey();
  const parked = (count: number) => expect.poll(() => api.clock.waitsOf(waitMs), { interval: 2 }).toBe(count);
  const block = async (path: string, signal?: AbortSignal) => {
    const { index } = await api.send(path);
    const answer = api.send(`${path}?index=${index}&wait=77s`, { signal });
    await parked(1);
    return { index, answer };
  };
  return { api, nodeId, parked, block };
}

test('a wait outlasts changes to other jobs, and ends with a change to its own', async () => {
  const { api, block } = await runningJob();
  const { index, answer } = await block('/v1/job/dns');
  await api.put('/v1/jobs', { Job: systemJob('other') });
  expect((await api.send('/v1/job/dns')).index).toBe(index);
  const { Index } = await api.put('/v1/jobs', { Job: systemJob('dns', { image: 'dns:2' }) });
  expect(await answer).toMatchObject({
    index: Index,
    body: { Version: 1 },
    headers: { 'x-nomad-knownleader': 'true' },
  });
});

test('a wait outlasts a change that does not show in its answer', async () => {
  const { api, block } = await runningJob();
  await api.put('/v1/namespace/elsewhere', { Name: 'elsewhere' });
  const { answer } = await block('/v1/jobs');
  await api.put('/v1/jobs?namespace=elsewhere', { Job: systemJob('hidden') });
  await api.put('/v1/jobs', { Job: systemJob('shown') });
  expect((await answer).body.map((job: any) => job.ID)).toEqual(['dns', 'shown']);
});

test('a client that is behind is answered at once, even when the change was a deletion', async () => {
  const { api, nodeId } = await runningJob();
  const { index } = await api.send('/v1/nodes');
  await api.put(`/v1/node/${nodeId}/purge`);
  expect(await api.send(`/v1/nodes?index=${index}`)).toMatchObject({ body: [], index: api.cluster.state.index });
});

test('a client can wait for a job to go, and to come back', async () => {
  const { api, block } = await runningJob();
  const going = await block('/v1/job/dns');
  await api.send('/v1/job/dns?purge=true', { method: 'DELETE' });
  expect((await going.answer).status).toBe(404);
  const coming = await block('/v1/job/dns');
  await api.put('/v1/jobs', { Job: systemJob('dns') });
  expect((await coming.answer).status).toBe(200);
});

test('those who wait on an allocation hear that its node is down', async () => {
  const { api, nodeId, block } = await runningJob();
  const [{ ID }] = await api.get('/v1/allocations');
  const { answer } = await block(`/v1/allocation/${ID}`);
  await api.cluster.execute((transaction) => setNodeStatus(transaction, nodeId, 'down'));
  expect((await answer).body.ClientStatus).toBe('unknown');
});

test('a wait ends at the cap with the same index', async () => {
  const { api } = await runningJob();
  const { index } = await api.send('/v1/nodes');
  const answer = api.send(`/v1/nodes?index=${index}&wait=24h`);
  await expect.poll(() => api.clock.waitsOf(maxWaitMs), { interval: 2 }).toBeGreaterThan(0);
  await expect
    .poll(() => Promise.race([answer, api.clock.advance(maxWaitMs)]), { interval: 2 })
    .toMatchObject({ index });
});

test('a client that hangs up leaves nothing waiting', async () => {
  const { block, parked } = await runningJob();
  const client = new AbortController();
  const { answer } = await block('/v1/jobs', client.signal);
  client.abort();
  await expect(answer).rejects.toThrow('aborted');
  await parked(0);
});

test('a change that the disk refused is never shown, and the reload ends every wait', async () => {
  const { api, block } = await runningJob();
  const { answer } = await block('/v1/job/dns');
  api.store.nextFailure = { kind: 'refused', reason: 'the disk is full' };
  const refused = await api.send('/v1/jobs', { body: { Job: systemJob('dns', { image: 'dns:2' }) } });
  expect(refused).toMatchObject({ status: 503, text: expect.stringContaining('the disk is full') });
  expect((await api.send('/v1/agent/health')).status).toBe(503);
  await api.clock.advance(0);
  expect((await answer).body.Version).toBe(0);
});
