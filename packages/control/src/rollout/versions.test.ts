import { expect, test } from 'vitest';
import { revertJob, stopJob } from '../commands/jobs.ts';
import { groupOf, systemJob } from '../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../testing/simulated-cluster.ts';

const app = (options = {}) => systemJob('app', { image: 'app:latest', ...options });
const digests = (cluster) => cluster.containers('app').flatMap(({ report }) => Object.values(report.digests));
const withEnv = (value) => ({ task: { env: { VALUE: value } } });

test('a submission that changes nothing makes no version', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(app({ task: { env: { A: '1', B: '2' } } }));
  expect(cluster.run(app({ task: { env: { B: '2', A: '1' } } }))).toMatchObject({ version: 0, isNewVersion: false });
});

test('a change in place makes a version and a deployment, with no canary and no restart', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(app());
  const before = cluster.ids('app');
  const constraints = [{ attribute: '${attr.kernel.name}', operator: '=', value: 'linux' }];
  const restart = { attempts: 9, intervalMs: 1, delayMs: 1, mode: 'delay' };
  cluster.deploy(app({ canary: 50, group: { constraints }, task: { restart } }));
  expect(cluster.ids('app')).toEqual(before);
  expect(cluster.containers('app')[0].assignment.group.tasks[0].restart).toEqual(restart);
  expect(cluster.deployment('app')).toMatchObject({
    jobVersion: 1,
    status: 'successful',
    groups: [{ desiredCanaries: 0 }],
  });
});

test('only the group that changed is replaced', () => {
  const job = (image) => app({ job: { groups: [groupOf('same'), groupOf('changed', { image })] } });
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(job('x:1'));
  const [{ id }] = cluster.containers('app', 'same');
  cluster.deploy(job('x:2'));
  expect([cluster.containers('app', 'same')[0].id, cluster.images('app', 'changed').a]).toEqual([id, 'x:2']);
});

test('max_parallel = 0 replaces everything at once, with no deployment', () => {
  const cluster = new SimulatedCluster(['a', 'b', 'c']);
  cluster.deploy(app({ maxParallel: 0 }));
  cluster.run(app({ maxParallel: 0, image: 'app:2' }));
  cluster.wait(3);
  expect(cluster.images('app')).toEqual({ a: 'app:2', b: 'app:2', c: 'app:2' });
  expect(cluster.state.deploymentsOf(keyOf('app'))).toEqual([]);
});

test('every node runs the bytes that the first one pulled, whatever its own tag or the registry says later', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.registry.set('app:latest', 'monday');
  cluster.agent('b').localTags.set('app:latest', 'stale');
  cluster.deploy(app());
  cluster.registry.set('app:latest', 'tuesday');
  cluster.join('c');
  cluster.settle();
  expect(digests(cluster)).toEqual(['monday', 'monday', 'monday']);
});

test(':latest is resolved again when its containers are replaced, and a revert gets the old bytes', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.registry.set('app:latest', 'monday');
  cluster.deploy(app());
  cluster.registry.set('app:latest', 'tuesday');
  cluster.deploy(app(withEnv('1')));
  cluster.deploy(app());
  expect(digests(cluster)).toEqual(['tuesday']);
  cluster.do((transaction) => revertJob(transaction, keyOf('app'), 0));
  cluster.settle();
  expect(digests(cluster)).toEqual(['monday']);
});

test('-pull resolves a fixed tag again, and later versions do not slip back', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.agent('a').localTags.set('app:1', 'monday');
  cluster.registry.set('app:1', 'tuesday');
  cluster.deploy(app({ image: 'app:1' }));
  expect(digests(cluster)).toEqual(['monday']);
  cluster.deploy(app({ image: 'app:1' }), { pulls: true });
  cluster.registry.set('app:1', 'wednesday');
  cluster.deploy(app({ image: 'app:1', ...withEnv('1') }));
  expect(digests(cluster)).toEqual(['tuesday']);
});

test('old versions are collected, but never the latest stable one', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(app());
  for (let attempt = 0; attempt < 30; attempt++) cluster.deploy(app({ image: `crash:${attempt}` }));
  expect(cluster.state.versionsOf(keyOf('app')).map(({ version }) => version)).toEqual([
    30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 0,
  ]);
  expect(cluster.state.deploymentsOf(keyOf('app'))).toHaveLength(20);
});

test('a stale check index is refused, and changes nothing', () => {
  const cluster = new SimulatedCluster(['a']);
  const { jobModifyIndex } = cluster.plan(app());
  cluster.run(app(), { expectedIndex: jobModifyIndex });
  expect(() => cluster.run(app(withEnv('1')), { expectedIndex: jobModifyIndex })).toThrow(/has changed/);
  expect(cluster.state.job(keyOf('app')).version).toBe(0);
});

test('a plan forecasts the whole rollout, and changes nothing', () => {
  const cluster = new SimulatedCluster({ a: {}, b: {}, c: {}, far: { datacenter: 'far' } });
  const job = { datacenters: ['dc1'] };
  cluster.deploy(app({ job }));
  const before = cluster.ids('app');
  const plan = cluster.plan(app({ job, image: 'app:2', canary: 30 }));
  expect(plan.groups).toEqual([{ group: 'main', place: 0, inPlace: 0, destructive: 3, canary: 1, stop: 0, ignore: 0 }]);
  expect(plan.leftOut).toMatchObject([{ nodeName: 'far' }]);
  expect(cluster.plan(app({ job, maxParallel: 2 })).groups).toMatchObject([{ inPlace: 3, destructive: 0 }]);
  expect(cluster.plan(app({ job })).groups).toMatchObject([{ inPlace: 0, ignore: 3 }]);
  cluster.settle();
  expect([cluster.ids('app'), cluster.state.job(keyOf('app')).version]).toEqual([before, 0]);
});

test('a job that is purged and run again at once starts only after its old containers have gone', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(app());
  cluster.do((transaction) => stopJob(transaction, keyOf('app'), { purges: true }));
  expect(cluster.deploy(app({ image: 'app:2' })).version).toBe(0);
  expect(cluster.images('app')).toEqual({ a: 'app:2' });
  cluster.do((transaction) => stopJob(transaction, keyOf('app'), { purges: true }));
  cluster.settle();
  expect([cluster.images('app'), cluster.state.table('allocations').size]).toEqual([{}, 0]);
});
