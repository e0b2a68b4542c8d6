import { expect, test } from 'vitest';
import { fail, setPaused } from '../../commands/deployments.ts';
import { setJobPaused } from '../../commands/rollouts.ts';
import { serviceJob } from '../../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../../testing/simulated-cluster.ts';

const percent = (amount) => ({ amount, unit: 'percent' });
const exactly = (amount) => ({ amount, unit: 'count' });
const web = (image, options = {}) => serviceJob('web', { image, count: 4, ...options });
const noAttempts = {
  reschedule: {
    isUnlimited: false,
    attempts: 0,
    intervalMs: 0,
    delayMs: 5000,
    delayFunction: 'constant',
    maxDelayMs: 0,
  },
};

function tally(cluster) {
  const images = {};
  for (const { image } of cluster.containers('web')) images[image] = (images[image] ?? 0) + 1;
  return images;
}

function running(options = {}, nodes = ['a', 'b', 'c']) {
  const cluster = new SimulatedCluster(nodes);
  for (const agent of cluster.agents.values()) agent.stopTicks = 2;
  cluster.deploy(web('web:1', options));
  return cluster;
}

test.each([
  [{ maxParallel: 1 }, 10, 9],
  [{ maxParallel: 3 }, 10, 7],
  [{ maxSurge: percent(25), maxUnavailable: percent(25) }, 13, 8],
  [{ maxSurge: exactly(1), maxUnavailable: exactly(0) }, 11, 10],
  [{ maxSurge: percent(100) }, 20, 10],
  [{ maxSurge: percent(0), maxUnavailable: percent(5) }, 10, 9],
  [{ recreates: true }, 10, 0],
  [{ canary: 10, autoPromote: true }, 20, 10],
])('%j on 10 runs at most %i, and keeps %i available', (update, mostRunning, fewestAvailable) => {
  const cluster = running({ count: 10 });
  const seen = cluster.watch('web');
  cluster.deploy(web('web:2', { count: 10, ...update }));
  expect([seen, tally(cluster), cluster.deployment('web').status]).toEqual([
    { mostRunning, fewestAvailable },
    { 'web:2': 10 },
    'successful',
  ]);
});

test('recreate never runs two versions at once, and stops nothing for an image that is missing', () => {
  const cluster = running();
  cluster.agent('b').stopTicks = 9;
  const mixes = new Set();
  cluster.onTick = () => mixes.add(Object.keys(tally(cluster)).join());
  cluster.run(web('missing', { recreates: true }));
  cluster.wait(30);
  expect(tally(cluster)).toEqual({ 'web:1': 4 });
  cluster.deploy(web('web:2', { recreates: true }));
  expect([...mixes].filter(Boolean)).toEqual(['web:1', 'web:2']);
});

test('canaries run beside the old allocations, and promotion stops as many of those at once', () => {
  const cluster = running();
  cluster.deploy(web('web:2', { canary: 2 }));
  expect(tally(cluster)).toEqual({ 'web:1': 4, 'web:2': 2 });
  cluster.promote('web');
  cluster.wait(3);
  expect(tally(cluster)).toEqual({ 'web:1': 2, 'web:2': 2 });
  cluster.settle();
  expect(
    cluster
      .containers('web')
      .map(({ assignment }) => assignment.index)
      .sort(),
  ).toEqual([0, 1, 2, 3]);
  expect(tally(cluster)).toEqual({ 'web:2': 4 });
});

test('more canaries than the count all run, and the extra ones go at promotion', () => {
  const cluster = running({ count: 1 });
  cluster.deploy(web('web:2', { count: 1, canary: 3 }));
  expect(tally(cluster)).toEqual({ 'web:1': 1, 'web:2': 3 });
  cluster.promote('web');
  cluster.settle();
  expect(tally(cluster)).toEqual({ 'web:2': 1 });
});

test('before promotion, old allocations that are lost come back at the old version, and canaries at the new', () => {
  const cluster = running();
  cluster.deploy(web('web:2', { canary: 1 }));
  cluster.disconnect(cluster.containers('web').find(({ image }) => image === 'web:2').node);
  cluster.settle();
  cluster.reconnect('a');
  cluster.settle();
  expect(tally(cluster)).toEqual({ 'web:1': 4, 'web:2': 1 });
});

test('a newer version replaces the canaries, and failing it by hand removes them', () => {
  const cluster = running();
  cluster.deploy(web('web:2', { canary: 2 }));
  const seen = cluster.watch('web');
  const { deploymentId } = cluster.deploy(web('web:3', { canary: 2 }));
  expect([tally(cluster), seen.mostRunning]).toEqual([{ 'web:1': 4, 'web:3': 2 }, 6]);
  cluster.do((transaction) => fail(transaction, deploymentId));
  cluster.settle();
  expect(tally(cluster)).toEqual({ 'web:1': 4 });
});

test('a version that is submitted midway takes over within the same limits', () => {
  const limits = { count: 10, maxSurge: percent(25), maxUnavailable: percent(25) };
  const cluster = running(limits);
  const seen = cluster.watch('web');
  cluster.run(web('web:2', limits));
  cluster.wait(8);
  cluster.deploy(web('web:3', limits));
  expect([seen, tally(cluster)]).toEqual([{ mostRunning: 13, fewestAvailable: 8 }, { 'web:3': 10 }]);
});

test('an unhealthy allocation is rescheduled and holds its turn, until progress_deadline brings the stable version back', () => {
  const cluster = running();
  const seen = cluster.watch('web');
  cluster.run(web('crash', { autoRevert: true, progressDeadlineMs: 100_000 }));
  cluster.wait(90);
  expect(cluster.deployment('web').status).toBe('running');
  expect(cluster.diagnosis('web').summary).toMatch(/Waiting (to reschedule|for) group/);
  cluster.wait(60);
  expect([cluster.deployment('web', 1).status, tally(cluster), seen.fewestAvailable]).toEqual([
    'failed',
    { 'web:1': 4 },
    3,
  ]);
});

test.each([{ group: noAttempts }, { progressDeadlineMs: 0 }])(
  'with %j it fails at once, and the gap is filled with the stable version',
  (options) => {
    const cluster = running();
    cluster.run(web('crash', options));
    cluster.wait(15);
    expect([cluster.deployment('web').status, tally(cluster)]).toEqual(['failed', { 'web:1': 4 }]);
  },
);

test('an image that cannot be pulled stops nothing', () => {
  const cluster = running();
  const before = cluster.containers('web').map(({ id }) => id);
  cluster.run(web('missing', { maxParallel: 4 }));
  cluster.wait(700);
  expect([cluster.containers('web').map(({ id }) => id), cluster.deployment('web').status]).toEqual([before, 'failed']);
});

test('old instances that are not available go first, and cost no availability', () => {
  const cluster = running({ count: 3 });
  const { c } = cluster.ids('web');
  cluster.agent('c').isFailingChecks = true;
  cluster.wait(1);
  const seen = cluster.watch('web');
  cluster.run(web('web:2', { count: 3 }));
  cluster.until(() => cluster.ids('web').c !== c);
  cluster.agent('c').isFailingChecks = false;
  cluster.settle();
  expect([seen.fewestAvailable, tally(cluster)]).toEqual([2, { 'web:2': 3 }]);
});

test('a lone node with a static port and no spare memory is updated in its own seat', () => {
  const options = { count: 1, memoryMiB: 1000, group: { ports: [{ label: 'dns', static: 53 }] } };
  const cluster = running(options, ['a']);
  cluster.deploy(web('web:2', options));
  expect(tally(cluster)).toEqual({ 'web:2': 1 });
  cluster.deploy(web('web:3', { ...options, maxSurge: exactly(1) }));
  expect([tally(cluster), cluster.diagnosis('web').summary]).toEqual([
    { 'web:2': 1 },
    expect.stringContaining('has no node for 1'),
  ]);
});

test('scaling starts or stops only the difference', () => {
  const cluster = running();
  const before = cluster.containers('web').map(({ id }) => id);
  expect(cluster.plan(web('web:1', { count: 6 })).groups).toMatchObject([{ place: 2, inPlace: 4, destructive: 0 }]);
  cluster.deploy(web('web:1', { count: 6 }));
  expect(cluster.containers('web').map(({ id }) => id)).toEqual(expect.arrayContaining(before));
  expect(cluster.plan(web('web:1', { count: 1 })).groups).toMatchObject([{ stop: 5 }]);
  cluster.deploy(web('web:1', { count: 0 }));
  expect([tally(cluster), cluster.deployment('web').status]).toEqual([{}, 'successful']);
});

test('scaling keeps a pause, a promotion and a freeze', () => {
  const cluster = running();
  cluster.deploy(web('web:2', { canary: 1 }));
  const { deploymentId } = cluster.promote('web');
  cluster.do((transaction) => setPaused(transaction, deploymentId, true));
  cluster.deploy(web('web:2', { canary: 1, count: 5 }));
  expect([cluster.deployment('web').status, tally(cluster)]).toEqual(['paused', { 'web:1': 3, 'web:2': 2 }]);
  expect(cluster.deployment('web').groups[0].desiredCanaries).toBe(0);
  cluster.do((transaction) => fail(transaction, cluster.deployment('web').id));
  cluster.deploy(web('web:2', { canary: 1, count: 6 }));
  expect([cluster.deployment('web').status, tally(cluster)]).toEqual(['failed', { 'web:1': 4, 'web:2': 2 }]);
});

test('a plan says that a paused job would hold the change', () => {
  const cluster = running();
  cluster.do((transaction) => setJobPaused(transaction, keyOf('web'), true));
  expect(cluster.plan(web('web:2')).notes).toEqual([expect.stringContaining('roost rollout resume web')]);
});

test('instances that are already missing count as unavailable, and status says what that holds up', () => {
  const options = { count: 2, group: { constraints: [{ attribute: '', operator: 'distinct_hosts', value: '' }] } };
  const cluster = running(options, ['a', 'b']);
  cluster.disconnect('a');
  cluster.deploy(web('sick', options));
  expect([cluster.images('web').b, cluster.diagnosis('web').summary]).toEqual([
    'web:1',
    expect.stringMatching(/^Too few instances/),
  ]);
});

test('a count that cannot be reached is not reverted', () => {
  const options = { memoryMiB: 1000, autoRevert: true, progressDeadlineMs: 30_000 };
  const cluster = running({ ...options, count: 1 });
  cluster.run(web('web:1', { ...options, count: 5 }));
  cluster.wait(60);
  expect([cluster.deployment('web').status, tally(cluster)]).toEqual(['failed', { 'web:1': 3 }]);
});
