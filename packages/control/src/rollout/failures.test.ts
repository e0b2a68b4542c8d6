import { expect, test } from 'vitest';
import { fail, retry } from '../commands/deployments.ts';
import { systemJob } from '../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../testing/simulated-cluster.ts';

const dns = (image, options = {}) => systemJob('dns', { image, ...options });

function running(options = {}) {
  const cluster = new SimulatedCluster(['a', 'b', 'c']);
  cluster.deploy(dns('dns:1', options));
  return cluster;
}

test.each([true, false])('an image that cannot be pulled stops nothing (auto_revert %s)', (autoRevert) => {
  const cluster = running();
  const before = cluster.ids('dns');
  cluster.deploy(dns('dns:missing', { autoRevert }));
  cluster.wait(600);
  expect(cluster.ids('dns')).toEqual(before);
  expect(cluster.deployment('dns', 1)).toMatchObject({
    status: 'failed',
    reason: expect.stringContaining('cannot pull dns:missing'),
  });
});

test('auto_revert replaces what is broken, leaves the rest alone, and needs no promotion', () => {
  const cluster = running({ canary: 30 });
  const { b, c } = cluster.ids('dns');
  cluster.deploy(dns('dns:sick', { canary: 30, autoRevert: true }));
  expect(cluster.images('dns')).toEqual({ a: 'dns:1', b: 'dns:1', c: 'dns:1' });
  expect(cluster.ids('dns')).toMatchObject({ b, c });
  expect(cluster.deployment('dns')).toMatchObject({ jobVersion: 2, status: 'successful' });
});

test('a revert begins with the broken node', () => {
  const cluster = running();
  cluster.run(dns('dns:2', { autoRevert: true }));
  cluster.until(() => cluster.images('dns').c === 'dns:2');
  cluster.agent('c').isFailingChecks = true;
  cluster.until(() => cluster.deployment('dns').jobVersion === 2);
  cluster.agent('c').isFailingChecks = false;
  cluster.until(() => Object.values(cluster.images('dns')).includes('dns:1'));
  expect(cluster.images('dns')).toEqual({ a: 'dns:2', b: 'dns:2', c: 'dns:1' });
});

test('a revert takes down no working node until the dead one is healthy again', () => {
  const cluster = running();
  cluster.run(dns('dns:2', { autoRevert: true }));
  cluster.until(() => cluster.images('dns').c === 'dns:2');
  cluster.agent('c').crash('dns');
  const passing = [];
  cluster.onTick = () => passing.push(cluster.containers('dns').filter(({ report }) => report.isPassing).length);
  cluster.settle();
  expect([Math.min(...passing), cluster.images('dns')]).toEqual([2, { a: 'dns:1', b: 'dns:1', c: 'dns:1' }]);
});

test('a revert that fails is not reverted again', () => {
  const cluster = running({ autoRevert: true });
  cluster.agent('a').isFailingChecks = true;
  cluster.deploy(dns('dns:2', { autoRevert: true }));
  expect(cluster.deployment('dns')).toMatchObject({ jobVersion: 2, status: 'failed' });
});

test('a failed deployment freezes: old nodes and new ones keep to the old version', () => {
  const cluster = running();
  cluster.deploy(dns('dns:sick'));
  cluster.agent('b').crash('dns');
  cluster.join('d');
  cluster.settle();
  expect(cluster.images('dns')).toEqual({ a: 'dns:sick', b: 'dns:1', c: 'dns:1', d: 'dns:1' });
  expect(cluster.diagnosis('dns').hint).toMatch(/job revert dns 0.*deployment retry/);
});

test('a failed allocation is tried again for ever, after 5 s and then twice as long, up to 5 min', () => {
  const cluster = new SimulatedCluster(['a']);
  const waits = new Map();
  cluster.onTick = () => {
    for (const { id, previousId, createdAtMs } of cluster.state.allocationsOn('a')) {
      const previous = cluster.state.table('allocations').get(previousId);
      if (previous) waits.set(id, (createdAtMs - previous.endedAtMs) / 1000);
    }
  };
  cluster.agent('a').canPull = false;
  cluster.run(dns('dns:1'));
  cluster.wait(1000);
  expect([...waits.values()]).toEqual([5, 10, 20, 40, 80, 160, 300, 300]);
  expect([...cluster.state.allocationsOn('a')]).toHaveLength(3);
  cluster.agent('a').canPull = true;
  cluster.wait(300);
  expect(cluster.images('dns')).toEqual({ a: 'dns:1' });
});

test('retry deploys the failed version again, and leaves its healthy allocations alone', () => {
  const cluster = running();
  cluster.agent('b').canPull = false;
  const { deploymentId } = cluster.deploy(dns('dns:2'));
  const { a } = cluster.ids('dns');
  cluster.agent('b').canPull = true;
  cluster.do((transaction) => retry(transaction, deploymentId));
  cluster.settle();
  expect(cluster.images('dns')).toEqual({ a: 'dns:2', b: 'dns:2', c: 'dns:2' });
  expect(cluster.ids('dns').a).toBe(a);
  expect(cluster.deployment('dns')).toMatchObject({ jobVersion: 1, status: 'successful' });
  expect(() => cluster.do((transaction) => retry(transaction, deploymentId))).toThrow(/deployed again since/);
});

test('a retry that was never promoted still needs promotion', () => {
  const cluster = running();
  const { deploymentId } = cluster.deploy(dns('dns:2', { canary: 30 }));
  cluster.do((transaction) => fail(transaction, deploymentId));
  const before = cluster.ids('dns');
  cluster.do((transaction) => retry(transaction, deploymentId));
  cluster.settle();
  expect(cluster.ids('dns')).toEqual(before);
  expect(cluster.deployment('dns')).toMatchObject({ status: 'running', groups: [{ availableCanaries: 1 }] });
});

test('retry after a revert brings the failed version back under a new number', () => {
  const cluster = running();
  cluster.agent('a').canPull = false;
  const { deploymentId } = cluster.deploy(dns('dns:2', { autoRevert: true }));
  cluster.agent('a').canPull = true;
  cluster.do((transaction) => retry(transaction, deploymentId));
  cluster.settle();
  expect([cluster.deployment('dns').jobVersion, cluster.images('dns').c]).toEqual([3, 'dns:2']);
});

test('nodes that are down do not block, and catch up one at a time', () => {
  const cluster = running();
  cluster.disconnect('a');
  cluster.disconnect('b');
  cluster.deploy(dns('dns:2'));
  expect(cluster.deployment('dns').status).toBe('successful');
  const healthy = [];
  cluster.onTick = () =>
    healthy.push(cluster.containers('dns').filter(({ report }) => report.verdict?.isHealthy).length);
  cluster.reconnect('a');
  cluster.reconnect('b');
  cluster.settle();
  expect(cluster.images('dns')).toEqual({ a: 'dns:2', b: 'dns:2', c: 'dns:2' });
  expect(Math.min(...healthy)).toBe(2);
});

test('a node that cannot pull while catching up keeps its old allocation, and lets others pass', () => {
  const cluster = running();
  cluster.disconnect('a');
  cluster.disconnect('b');
  cluster.deploy(dns('dns:2'));
  cluster.agent('a').canPull = false;
  cluster.reconnect('a');
  cluster.reconnect('b');
  cluster.wait(30);
  expect(cluster.images('dns')).toEqual({ a: 'dns:1', b: 'dns:2', c: 'dns:2' });
  cluster.agent('a').canPull = true;
  cluster.wait(60);
  expect(cluster.images('dns').a).toBe('dns:2');
});

test('a node that was only offline keeps its containers', () => {
  const cluster = running();
  const before = cluster.ids('dns');
  cluster.disconnect('a');
  cluster.wait(100);
  cluster.reconnect('a');
  cluster.settle();
  expect(cluster.ids('dns')).toEqual(before);
});

test('a job with no nodes says so, fails at its deadline, and still runs on the first node to join', () => {
  const cluster = new SimulatedCluster();
  expect(cluster.run(dns('dns:1', { progressDeadlineMs: 30_000 })).shortfalls).toHaveLength(1);
  expect(cluster.diagnosis('dns').summary).toBe('The cluster has no nodes');
  cluster.wait(31);
  expect(cluster.deployment('dns').status).toBe('failed');
  cluster.join('a');
  cluster.settle();
  expect(cluster.images('dns')).toEqual({ a: 'dns:1' });
});

test("the server's own absence does not use up progress_deadline", () => {
  const cluster = running();
  cluster.run(dns('dns:2'));
  cluster.restartServer(3_600_000);
  cluster.settle();
  expect(cluster.state.latestStable(keyOf('dns')).version).toBe(1);
});
