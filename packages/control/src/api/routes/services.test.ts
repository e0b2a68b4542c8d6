import { expect, test } from 'vitest';
import { submitJob } from '../../commands/jobs.ts';
import { recordReports } from '../../commands/reports.ts';
import { amendAllocation } from '../../state/changes.ts';
import { systemJob } from '../../testing/samples.ts';
import { testApi } from '../testing/test-api.ts';

test('the services of an older agent, which reports none, are listed while they are ready', async () => {
  const { cluster, get, join, send } = await testApi();
  const NodeID = await join('a', { address: '192.0.2.1' });
  const services = [{ name: 'dns', port: 'query', addressMode: 'auto', checks: [] } as const];
  const job = systemJob('dns', { group: { services, ports: [{ label: 'query', static: 5353 }] } });
  await cluster.execute((transaction) => submitJob(transaction, { job }));
  expect(await get('/v1/services')).toEqual([]);
  const [{ id }] = cluster.state.table('allocations').values();
  for (const phase of ['prepared', 'running'] as const) {
    const report = { id, phase, digests: {}, isPassing: phase === 'running', tasks: [], checks: [] };
    await cluster.execute((transaction) => recordReports(transaction, NodeID, [report]));
  }
  expect(await get('/v1/services')).toEqual([{ Namespace: 'default', Services: [{ ServiceName: 'dns', Tags: [] }] }]);
  expect(await get('/v1/service/dns')).toMatchObject([{ NodeID, JobID: 'dns', Address: '192.0.2.1', Port: 5353 }]);
  await send('/v1/job/dns', { method: 'DELETE' });
  expect(await get('/v1/service/dns')).toEqual([]);
});

/** One instance of "web" on each of the nodes a, b and c, tagged with its node's name. */
async function catalog() {
  const api = await testApi();
  const { cluster } = api;
  for (const name of ['a', 'b', 'c']) await api.join(name);
  await cluster.execute((transaction) => submitJob(transaction, { job: systemJob('web') }));
  await api.obey();
  const on = (name: string) =>
    [...cluster.state.table('allocations').values()].find(({ nodeId }) => cluster.state.node(nodeId)?.name === name);
  const report = (name: string, patch = {}, count = 1) => {
    const { id, nodeId, report } = on(name);
    const service = { name: 'web', address: '192.0.2.1', port: 80, tags: ['live', name], meta: {}, isHealthy: true };
    const services = Array(count).fill({ ...service, ...patch });
    return cluster.execute((transaction) => recordReports(transaction, nodeId, [{ ...report, id, services }]));
  };
  for (const name of ['a', 'b', 'c']) await report(name);
  const nodesAt = async (path: string) => (await api.get(path)).map(({ NodeName }) => NodeName).sort();
  return { ...api, on, report, nodesAt };
}

test('an unhealthy instance is listed only on request', async () => {
  const { get, on, report, nodesAt } = await catalog();
  await report('b', { isHealthy: false });
  expect(await nodesAt('/v1/service/web?namespace=*&stale')).toEqual(['a', 'c']);
  expect(await nodesAt('/v1/service/web?namespace=other')).toEqual([]);
  expect(await nodesAt('/v1/service/web?all')).toEqual(['a', 'b', 'c']);
  expect(await nodesAt('/v1/job/web/services')).toEqual(['a', 'b', 'c']);
  expect(await get(`/v1/allocation/${on('b').id}/services`)).toMatchObject([{ NodeName: 'b', Healthy: false }]);
  expect((await get('/v1/services'))[0].Services).toEqual([{ ServiceName: 'web', Tags: ['a', 'c', 'live'] }]);
  expect((await get('/v1/services?all'))[0].Services).toMatchObject([{ Instances: 3, HealthyInstances: 2 }]);
});

test('a canary has its canary tags until promotion', async () => {
  const { cluster, get, on, report } = await catalog();
  await report('a', { canaryTags: ['trial'] });
  for (const [role, Tags] of [
    ['canary', ['trial']],
    ['promoted', ['live', 'a']],
  ] as const) {
    await cluster.execute((transaction) => transaction.apply([amendAllocation(on('a'), { role }, 0)]));
    expect(await get(`/v1/allocation/${on('a').id}/services`)).toMatchObject([{ Tags }]);
  }
});

test('a filter narrows the instances, and one that is not understood is refused', async () => {
  const { send, nodesAt } = await catalog();
  const path = (filter: string) => `/v1/service/web?filter=${encodeURIComponent(filter)}`;
  expect(await nodesAt(path('Tags contains "a"'))).toEqual(['a']);
  expect(await nodesAt(path('"a" not in Tags and NodeName != c or NodeName == `a`'))).toEqual(['a', 'b']);
  for (const filter of ['Tags matches "a"', 'Tags == a', 'Colour == red', 'Tags contains a and', '(Port == 80)']) {
    expect((await send(path(filter))).text).toContain('not supported with this expression');
  }
});

test('choose keeps its pick when another instance goes', async () => {
  const { send, report, nodesAt } = await catalog();
  const picks = await nodesAt('/v1/service/web?choose=1|key');
  expect(picks).toHaveLength(1);
  await report(picks[0] === 'a' ? 'b' : 'a', { isHealthy: false });
  expect(await nodesAt('/v1/service/web?choose=1|key')).toEqual(picks);
  expect((await send('/v1/service/web?choose=1')).status).toBe(400);
});

test('a blocking query sleeps through other services, and wakes when its own changes', async () => {
  const { cluster, clock, report, nodesAt } = await catalog();
  await report('a', { name: 'other' });
  const waiting = nodesAt(`/v1/service/web?index=${cluster.state.index}&wait=1m`);
  await expect.poll(() => clock.waitsOf(60_000)).toBe(1);
  await report('a', { name: 'other', port: 81 });
  await report('b', { isHealthy: false });
  expect(await waiting).toEqual(['c']);
});

test('a deleted instance stays out until its task starts again', async () => {
  const { get, send, on, report, nodesAt } = await catalog();
  const [{ ID }] = await get(`/v1/allocation/${on('a').id}/services`);
  expect((await send(`/v1/service/web/${ID}`, { method: 'DELETE' })).status).toBe(200);
  expect((await send(`/v1/service/web/${ID}`, { method: 'DELETE' })).status).toBe(404);
  await report('a', { tags: [] });
  expect(await nodesAt('/v1/service/web')).toEqual(['b', 'c']);
  await report('a', {}, 0);
  await report('a', {}, 2);
  expect(await nodesAt('/v1/service/web')).toEqual(['a', 'a', 'b', 'c']);
});
