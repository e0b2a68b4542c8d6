import { expect, test } from 'vitest';
import { setAllocationHealth, setPaused } from '../commands/deployments.ts';
import { revertJob } from '../commands/jobs.ts';
import { groupOf, systemJob } from '../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../testing/simulated-cluster.ts';

const dns = (image, options = {}) => systemJob('dns', { image, canary: 30, ...options });
const names = (count) => Array.from({ length: count }, (_, index) => `n${String(index).padStart(2, '0')}`);
const nodesOn = (cluster, image) =>
  cluster
    .containers('dns')
    .filter((each) => each.image === image)
    .map(({ node }) => node);

function withCanary(nodes = ['a', 'b', 'c'], options = {}) {
  const cluster = new SimulatedCluster(nodes);
  cluster.deploy(dns('dns:1', options));
  cluster.deploy(dns('dns:2', options));
  return cluster;
}

test('one canary waits for promotion, and then the others follow one at a time', () => {
  const cluster = withCanary();
  expect(cluster.images('dns')).toEqual({ a: 'dns:2', b: 'dns:1', c: 'dns:1' });
  expect(cluster.diagnosis('dns')).toMatchObject({
    needsOperator: true,
    hint: expect.stringContaining('deployment promote'),
  });

  const healthy = [];
  cluster.onTick = () =>
    healthy.push(cluster.containers('dns').filter(({ report }) => report.verdict?.isHealthy).length);
  cluster.promote('dns');
  cluster.settle();
  expect(cluster.images('dns')).toEqual({ a: 'dns:2', b: 'dns:2', c: 'dns:2' });
  expect(Math.min(...healthy)).toBe(2);
  expect(cluster.deployment('dns')).toMatchObject({
    status: 'successful',
    groups: [{ desiredTotal: 3, placed: 3, healthy: 3 }],
  });
  expect(cluster.state.latestStable(keyOf('dns')).version).toBe(1);
});

test.each([
  [30, 3, 1],
  [30, 4, 2],
  [30, 10, 3],
  [1, 5, 1],
  [100, 4, 4],
])('%i%% of %i nodes is %i canaries, whatever max_parallel is', (canary, nodes, expected) => {
  expect(nodesOn(withCanary(names(nodes), { canary }), 'dns:2')).toHaveLength(expected);
});

test('a first version has nothing to replace, and so no canaries and no limit', () => {
  const cluster = new SimulatedCluster(names(5));
  cluster.run(dns('dns:1'));
  cluster.wait(2);
  expect(nodesOn(cluster, 'dns:1')).toHaveLength(5);
  expect(cluster.deployment('dns').groups[0].desiredCanaries).toBe(0);
});

test('canaries go to volunteers first, and then across the datacenters', () => {
  const [east, west, north] = [{ datacenter: 'east' }, { datacenter: 'west' }, { datacenter: 'north' }];
  const nodes = { a: east, b: east, c: { ...east, meta: { canary: 'true' } }, d: west, e: west, f: north };
  expect(nodesOn(withCanary(nodes, { canary: 50 }), 'dns:2')).toEqual(['c', 'd', 'f']);
});

test('a node that joins during a canary waits for promotion, and adds no canary', () => {
  const cluster = withCanary();
  cluster.join('d');
  cluster.settle();
  expect(cluster.images('dns')).toEqual({ a: 'dns:2', b: 'dns:1', c: 'dns:1' });
  expect(cluster.reasons('dns').d).toMatch(/joined during the canary/);
  cluster.promote('dns');
  cluster.settle();
  expect(nodesOn(cluster, 'dns:2')).toEqual(['a', 'b', 'c', 'd']);
});

test('with new_nodes = "stable" it runs the stable version meanwhile', () => {
  const cluster = withCanary(undefined, { newNodes: 'stable' });
  cluster.join('d');
  cluster.settle();
  expect(cluster.images('dns')).toEqual({ a: 'dns:2', b: 'dns:1', c: 'dns:1', d: 'dns:1' });
});

test('an old allocation that dies before promotion comes back at its own version', () => {
  const cluster = withCanary();
  cluster.agent('b').crash('dns');
  cluster.settle();
  expect(cluster.images('dns')).toEqual({ a: 'dns:2', b: 'dns:1', c: 'dns:1' });
});

test('a lost canary is replaced elsewhere, and returns to the stable version when its node is back', () => {
  const cluster = withCanary();
  cluster.disconnect('a');
  cluster.settle();
  expect(cluster.images('dns').b).toBe('dns:2');
  cluster.reconnect('a');
  cluster.settle();
  expect(cluster.images('dns')).toEqual({ a: 'dns:1', b: 'dns:2', c: 'dns:1' });
});

test('the only canary is left running when its node is briefly away', () => {
  const cluster = withCanary(['a']);
  const before = cluster.ids('dns');
  cluster.disconnect('a');
  expect(() => cluster.promote('dns')).toThrow(/only 0 of the 1 canaries/);
  cluster.reconnect('a');
  cluster.promote('dns');
  cluster.settle();
  expect([cluster.ids('dns'), cluster.deployment('dns').status]).toEqual([before, 'successful']);
});

test('the canary count falls when too few nodes remain', () => {
  const cluster = withCanary(['a', 'b', 'c'], { canary: 100 });
  cluster.disconnect('c');
  expect(cluster.deployment('dns').groups[0].desiredCanaries).toBe(2);
});

test('promotion is refused, with the reason, while a canary fails a check', () => {
  const cluster = withCanary();
  cluster.agent('a').isFailingChecks = true;
  cluster.wait(1);
  expect(() => cluster.promote('dns')).toThrow('Cannot promote "dns": its canary on a is failing the check "http".');
});

test('a canary that was healthy once still fails the deployment if it dies before promotion', () => {
  const cluster = withCanary(undefined, { autoRevert: true });
  cluster.agent('a').crash('dns');
  cluster.settle();
  expect(cluster.deployment('dns', 1)).toMatchObject({ status: 'failed', revert: { toVersion: 0, asVersion: 2 } });
  expect(nodesOn(cluster, 'dns:1')).toEqual(['a', 'b', 'c']);
});

test('progress_deadline does not run while healthy canaries wait, and starts afresh when one falters', () => {
  const cluster = withCanary(undefined, { progressDeadlineMs: 30_000 });
  cluster.wait(100);
  cluster.agent('a').isFailingChecks = true;
  cluster.wait(29);
  expect(cluster.deployment('dns').status).toBe('running');
  cluster.wait(3);
  expect(cluster.deployment('dns')).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('progress_deadline of 30s'),
  });
});

test('a newer version cancels the deployment and replaces its canary first', () => {
  const cluster = new SimulatedCluster(['a', 'b', 'c']);
  cluster.deploy(dns('dns:1'));
  cluster.disconnect('a');
  cluster.deploy(dns('dns:2'));
  cluster.reconnect('a');
  cluster.deploy(dns('dns:3'));
  expect(cluster.deployment('dns', 1).status).toBe('cancelled');
  expect(cluster.images('dns')).toEqual({ a: 'dns:1', b: 'dns:3', c: 'dns:1' });
});

test('a change in place during a canary keeps the canary, and does not promote it', () => {
  const cluster = withCanary();
  const before = cluster.ids('dns');
  cluster.deploy(dns('dns:2', { maxParallel: 2 }));
  expect(cluster.ids('dns')).toEqual(before);
  expect(cluster.deployment('dns')).toMatchObject({
    jobVersion: 2,
    groups: [{ desiredCanaries: 1, availableCanaries: 1 }],
  });
});

test('a change in place does not promote canaries that are all there is', () => {
  const cluster = withCanary(['a']);
  cluster.deploy(dns('dns:2', { healthyDeadlineMs: 21_000, job: { priority: 60 } }));
  expect(cluster.deployment('dns')).toMatchObject({
    jobVersion: 2,
    status: 'running',
    groups: [{ availableCanaries: 1 }],
  });
});

test('reverting by hand during a canary touches only the canary, and needs no promotion', () => {
  const cluster = withCanary();
  const { b, c } = cluster.ids('dns');
  cluster.do((transaction) => revertJob(transaction, keyOf('dns'), 0));
  cluster.settle();
  expect(cluster.ids('dns')).toMatchObject({ b, c });
  expect([cluster.images('dns').a, cluster.deployment('dns').status]).toEqual(['dns:1', 'successful']);
});

const twoGroups = (tag, options = {}, slower = {}) =>
  systemJob('dns', {
    job: {
      groups: [
        groupOf('fast', { image: `fast:${tag}`, canary: 50, ...options }),
        groupOf('slow', { image: `slow:${tag}`, canary: 50, ...options, ...slower }),
      ],
    },
  });

test('auto_promote waits for the canaries of every group', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(twoGroups(1));
  cluster.run(twoGroups(2, { autoPromote: true }, { minHealthyTimeMs: 15_000 }));
  cluster.wait(14);
  expect(cluster.images('dns', 'fast')).toEqual({ a: 'fast:2', b: 'fast:1' });
  cluster.settle();
  expect(cluster.deployment('dns').status).toBe('successful');
});

test('groups can be promoted one by one', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(twoGroups(1));
  cluster.deploy(twoGroups(2));
  expect(() => cluster.promote('dns', ['typo'])).toThrow(/no group "typo"/);
  cluster.promote('dns', ['fast']);
  cluster.settle();
  expect([cluster.images('dns', 'fast').b, cluster.images('dns', 'slow').b]).toEqual(['fast:2', 'slow:1']);
  expect(cluster.deployment('dns').status).toBe('running');
});

test('pausing lets a started replacement finish, starts no other, and stops the deadline', () => {
  const options = { canary: 0, progressDeadlineMs: 30_000 };
  const cluster = new SimulatedCluster(['a', 'b', 'c']);
  cluster.deploy(dns('dns:1', options));
  const { deploymentId } = cluster.run(dns('dns:2', options));
  cluster.do((transaction) => setPaused(transaction, deploymentId, true));
  cluster.wait(100);
  expect(nodesOn(cluster, 'dns:2')).toEqual(['a']);
  cluster.do((transaction) => setPaused(transaction, deploymentId, false));
  cluster.settle();
  expect(cluster.deployment('dns').status).toBe('successful');
});

test('health_check = "manual" waits for an operator, and says so', () => {
  const cluster = new SimulatedCluster(['a']);
  const { deploymentId } = cluster.run(dns('dns:1', { healthCheck: 'manual' }));
  cluster.wait(10);
  expect(cluster.diagnosis('dns').needsOperator).toBe(true);
  cluster.do((transaction) =>
    setAllocationHealth(transaction, deploymentId, new Map([[cluster.ids('dns').a, 'healthy']])),
  );
  expect(cluster.deployment('dns').status).toBe('successful');
});

test('a newer version begins where the last one left a node unavailable, and so takes no second node down', () => {
  const cluster = new SimulatedCluster(['a', 'b', 'c']);
  cluster.deploy(dns('dns:1'));
  cluster.run(dns('dns:2', { canary: 100 }));
  cluster.until(() => cluster.images('dns').c === 'dns:2');
  cluster.deploy(dns('dns:sick', { canary: 0 }));
  expect(cluster.images('dns')).toEqual({ a: 'dns:2', b: 'dns:2', c: 'dns:sick' });
  cluster.deploy(dns('dns:sick-again', { canary: 0 }));
  expect(cluster.images('dns')).toEqual({ a: 'dns:2', b: 'dns:2', c: 'dns:sick-again' });
});
