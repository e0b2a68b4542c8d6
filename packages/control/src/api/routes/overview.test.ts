import { expect, test } from 'vitest';
import { guardedApi } from '../testing/guarded-api.ts';
import { systemJob, testApi } from '../testing/test-api.ts';

async function canaryPlaced(update: object = {}) {
  const api = await testApi({ gateway: { isConnected: () => true, openStream: () => expect.unreachable() } });
  for (const name of ['a', 'b', 'c']) await api.join(name);
  const run = (image: string) =>
    api.put('/v1/jobs', { Job: systemJob('dns', { image, update: { Canary: 30, ...update } }) });
  await run('dns:1');
  await api.obey();
  const { DeploymentID: id } = await run('dns:2');
  return { api, id, concerns: async () => (await api.get('/v1/overview')).Jobs };
}

test('the overview follows a rollout, and lists nothing once all is well', async () => {
  const { api, id, concerns } = await canaryPlaced();
  expect(await concerns()).toMatchObject([{ JobID: 'dns', Kind: 'rolling', Deployment: { ID: id, DesiredTotal: 3 } }]);
  await api.put(`/v1/deployment/pause/${id}`, { Pause: true });
  expect(await concerns()).toMatchObject([{ Kind: 'paused' }]);
  await api.put(`/v1/deployment/pause/${id}`, { Pause: false });
  await api.obey();
  expect(await concerns()).toMatchObject([{ Kind: 'promotable', Deployment: { HealthyAllocs: 1 } }]);
  await api.put(`/v1/deployment/promote/${id}`, { All: true });
  await api.obey();
  expect(await api.get('/v1/overview')).toEqual({
    Jobs: [],
    DownNodes: [],
    Counts: { Jobs: 1, RunningAllocations: 3, Nodes: 3, DownNodes: 0, DrainingNodes: 0 },
  });
});

test('a failed rollout names the version to go back to, until its job is stopped', async () => {
  const { api, id, concerns } = await canaryPlaced();
  await api.put(`/v1/deployment/fail/${id}`);
  expect(await concerns()).toMatchObject([{ Kind: 'failed', Version: 1, StableVersion: 0, Deployment: { ID: id } }]);
  await api.send('/v1/job/dns', { method: 'DELETE' });
  expect(await concerns()).toEqual([]);
});

test('a rollout that reverted itself is listed for a day', async () => {
  const { api, id, concerns } = await canaryPlaced({ AutoRevert: true });
  await api.put(`/v1/deployment/fail/${id}`);
  await api.obey();
  expect(await concerns()).toMatchObject([{ Kind: 'reverted', Deployment: { ID: id, JobVersion: 1 } }]);
  await api.clock.advance(24 * 3_600_000 + 1);
  expect(await concerns()).toEqual([]);
});

test('a job with nowhere to run is stuck, and a token sees only its own namespaces', async () => {
  const api = await guardedApi();
  await api.run('web', 'site', { Type: 'service', Datacenters: ['mars'] });
  await api.run('other', 'hidden');
  const { body } = await api.as(await api.token('t', 'read-only', ['web']), '/v1/overview?namespace=*');
  expect(body).toMatchObject({ Jobs: [{ JobID: 'site', Kind: 'stuck' }], Counts: { Jobs: 1, Nodes: 1 } });
});

test('a dev server says why it has no join line', async () => {
  const api = await testApi();
  expect(await api.send('/v1/agent/join-line')).toMatchObject({
    status: 400,
    text: expect.stringContaining('roost server'),
  });
});
