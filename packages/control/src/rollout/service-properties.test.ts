import { RoostError } from '@roost/shared/errors';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rebalanceJob } from '../commands/allocations.ts';
import { fail, retry, setPaused } from '../commands/deployments.ts';
import { cancelDrain } from '../commands/drains.ts';
import { revertJob, stopJob } from '../commands/jobs.ts';
import { serviceJob, spreadOver } from '../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../testing/simulated-cluster.ts';

const settings = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 100) };
const memoryMiB = 100;
const zoneOf = (name) => name[0];
const job = spreadOver('${node.datacenter}');

/** Each zone is a list of nodes, and each node is how many allocations it holds. */
const zones = (fewest, most) =>
  fc.array(fc.array(fc.integer({ min: fewest, max: most }), { minLength: 1, maxLength: 3 }), {
    minLength: 1,
    maxLength: 4,
  });
const quantity = fc.oneof(
  fc.record({ amount: fc.integer({ min: 0, max: 3 }), unit: fc.constant('count') }),
  fc.record({ amount: fc.constantFrom(10, 25, 50, 100), unit: fc.constant('percent') }),
);
const strategy = fc.oneof(
  fc.record({ maxParallel: fc.integer({ min: 1, max: 4 }) }),
  fc.record({ maxSurge: quantity, maxUnavailable: quantity }),
);

function clusterOf(layout, stopTicks = 0) {
  const nodes = layout.flatMap((capacities, zone) =>
    capacities.map((capacity, at) => [
      `${'enws'[zone]}${at}`,
      { datacenter: 'enws'[zone], total: { cpuMhz: 1e6, memoryMiB: capacity * memoryMiB } },
    ]),
  );
  const cluster = new SimulatedCluster(Object.fromEntries(nodes));
  for (const agent of cluster.agents.values()) agent.stopTicks = stopTicks;
  return cluster;
}

/** The spec's arithmetic, written again so that the scheduler's is not its own judge. */
function allowed({ maxParallel, maxSurge, maxUnavailable }, count) {
  if (maxParallel) return { surge: 0, unavailable: maxParallel };
  const amountOf = ({ amount, unit }) => (unit === 'count' ? amount : (amount * count) / 100);
  const [surge, unavailable] = [Math.ceil(amountOf(maxSurge)), Math.floor(amountOf(maxUnavailable))];
  return { surge, unavailable: surge + unavailable === 0 ? 1 : unavailable };
}

/** Leaves the job as an outage would: all in the first zone, as far as it fits. */
function deployDuringOutage(cluster, service) {
  const away = [...cluster.agents.keys()].filter((name) => zoneOf(name) !== 'e');
  for (const name of away) cluster.disconnect(name);
  cluster.deploy(service);
  for (const name of away) cluster.reconnect(name);
  cluster.settle();
}

/** No zone leads by two over one that still has room. */
function expectLeastSkew(cluster, layout) {
  const counts = cluster.counts('web', zoneOf);
  const zoneStates = layout.map((capacities, zone) => ({
    count: counts['enws'[zone]] ?? 0,
    capacity: capacities.reduce((a, b) => a + b),
  }));
  const most = Math.max(...zoneStates.map(({ count }) => count));
  expect(zoneStates.filter(({ count, capacity }) => count < capacity && most - count > 1)).toEqual([]);
}

test('good versions, bad ones and ones that come midway all stay within the surge and the unavailability allowed', () => {
  const submission = fc.record({
    image: fc.constantFrom('a', 'b', 'c', 'crash', 'sick', 'missing'),
    seconds: fc.integer({ min: 0, max: 40 }),
  });
  const scenario = fc.record({
    layout: zones(1, 8),
    count: fc.integer({ min: 1, max: 10 }),
    update: strategy,
    canary: fc.constantFrom(0, 0, 1, 3),
    autoRevert: fc.boolean(),
    stopTicks: fc.integer({ min: 0, max: 3 }),
    submissions: fc.array(submission, { minLength: 1, maxLength: 4 }),
  });
  const property = fc.property(scenario, ({ layout, count, update, canary, autoRevert, stopTicks, submissions }) => {
    fc.pre(layout.flat().reduce((a, b) => a + b) >= count);
    const cluster = clusterOf(layout, stopTicks);
    const web = (image) =>
      serviceJob('web', {
        image,
        count,
        memoryMiB,
        canary,
        autoRevert,
        autoPromote: true,
        progressDeadlineMs: 40_000,
        job,
        ...update,
      });
    cluster.deploy(web('first'));
    const seen = cluster.watch('web');
    for (const { image, seconds } of submissions) {
      cluster.run(web(image));
      cluster.wait(seconds);
    }
    cluster.until(() => cluster.deployment('web').status !== 'running');
    cluster.settle();
    const { surge, unavailable } = allowed(update, count);
    expect(seen.mostRunning).toBeLessThanOrEqual(count + surge + canary);
    expect(seen.fewestAvailable).toBeGreaterThanOrEqual(count - unavailable);
    expect(cluster.containers('web').filter(({ report }) => report.isPassing)).toHaveLength(count);
  });
  fc.assert(property, settings);
});

test('after an outage, any update with room for its canaries ends with the least skew, and so does scaling down', () => {
  const scenario = fc.record({
    layout: zones(24, 24),
    count: fc.integer({ min: 1, max: 12 }),
    canary: fc.integer({ min: 0, max: 12 }),
    update: strategy,
  });
  const property = fc.property(scenario, ({ layout, count, canary, update }) => {
    const cluster = clusterOf(layout);
    const web = (image, instances = count) =>
      serviceJob('web', { image, count: instances, memoryMiB, canary, autoPromote: true, job, ...update });
    deployDuringOutage(cluster, web('blue'));
    cluster.deploy(web('green'));
    expect(cluster.containers('web').map(({ image }) => image)).toEqual(Array(count).fill('green'));
    expectLeastSkew(cluster, layout);
    cluster.deploy(web('green', Math.ceil(count / 2)));
    expectLeastSkew(cluster, layout);
  });
  fc.assert(property, settings);
});

test('on a tight cluster, an update or a rebalance ends with the least skew that capacity permits', () => {
  const scenario = fc.record({
    layout: zones(1, 4),
    fill: fc.integer({ min: 30, max: 100 }),
    update: strategy,
    rebalances: fc.boolean(),
    canary: fc.constantFrom(0, 0, 1, 100),
    stopTicks: fc.nat(2),
  });
  const property = fc.property(scenario, ({ layout, fill, update, rebalances, canary, stopTicks }) => {
    const capacity = layout.flat().reduce((a, b) => a + b);
    const count = Math.ceil((capacity * fill) / 100);
    fc.pre(allowed(update, count).unavailable > 0 || count < capacity);
    const cluster = clusterOf(layout, stopTicks);
    const web = (image) =>
      serviceJob('web', {
        image,
        count,
        memoryMiB,
        job,
        canary: Math.min(canary, capacity - count),
        autoPromote: true,
        ...update,
      });
    deployDuringOutage(cluster, web('old'));
    if (rebalances) cluster.do((transaction) => rebalanceJob(transaction, keyOf('web')));
    else cluster.run(web('new'));
    cluster.settle();
    expect([cluster.deployment('web').status, cluster.containers('web').length]).toEqual(['successful', count]);
    expectLeastSkew(cluster, layout);
  });
  fc.assert(property, settings);
});

const names = ['e0', 'e1', 'n0', 'w0'];
const volume = [{ type: 'volume', source: 'data', target: '/data', isReadOnly: false }];
const anyJob = fc
  .record({
    image: fc.constantFrom('a', 'a', 'b', 'missing', 'crash', 'sick'),
    count: fc.integer({ min: 0, max: 5 }),
    canary: fc.constantFrom(0, 0, 1, 6),
    update: fc.oneof(strategy, fc.constantFrom({ maxParallel: 0 }, { recreates: true, canary: 0 })),
    autoPromote: fc.boolean(),
    autoRevert: fc.boolean(),
    mounts: fc.constantFrom([], [], [], volume),
    group: fc.constantFrom(
      {},
      { ports: [{ label: 'http', static: 80 }] },
      { constraints: [{ attribute: '', operator: 'distinct_hosts', value: '' }] },
      { disconnect: { lostAfterMs: 20_000, replaces: true, reconcile: 'best_score' } },
      { hasStickyDisk: true },
    ),
  })
  .map(({ image, mounts, update, ...options }) =>
    serviceJob('web', {
      ...options,
      ...update,
      memoryMiB,
      job,
      progressDeadlineMs: 60_000,
      task: { config: { driver: 'docker', image, mounts } },
    }),
  );
const actions = {
  run: (cluster, { service }) => cluster.run(service),
  plan: (cluster, { service }) => cluster.plan(service),
  promote: (cluster) => cluster.promote('web'),
  pause: (cluster) =>
    cluster.do((tx) => setPaused(tx, cluster.deployment('web').id, cluster.deployment('web').status !== 'paused')),
  fail: (cluster) => cluster.do((tx) => fail(tx, cluster.deployment('web').id)),
  retry: (cluster) => cluster.do((tx) => retry(tx, cluster.deployment('web').id)),
  revert: (cluster) => cluster.do((tx) => revertJob(tx, keyOf('web'), 0)),
  rebalance: (cluster) => cluster.do((tx) => rebalanceJob(tx, keyOf('web'))),
  stop: (cluster) => cluster.do((tx) => stopJob(tx, keyOf('web'), { purges: false })),
  restart: (cluster) => cluster.restartServer(),
  link: (cluster, { node }) => (cluster.agent(node).isConnected ? cluster.disconnect(node) : cluster.reconnect(node)),
  drain: (cluster, { node }) => cluster.drain(node, 20_000),
  undrain: (cluster, { node }) => cluster.do((tx) => cancelDrain(tx, node, { marksEligible: true })),
  crash: (cluster, { node }) => cluster.agent(node).crash('web'),
  checks: (cluster, { node }) =>
    Object.assign(cluster.agent(node), { isFailingChecks: !cluster.agent(node).isFailingChecks }),
};

test('whatever happens the invariants hold, every rollout ends, and a good version then runs exactly count times', () => {
  const kind = fc.constantFrom(...Object.keys(actions), 'run', 'run', 'run', 'link', 'link');
  const event = fc.record({
    kind,
    node: fc.constantFrom(...names),
    service: anyJob,
    seconds: fc.constantFrom(0, 1, 2, 4, 9, 30),
  });
  const property = fc.property(fc.array(event, { maxLength: 20, size: 'max' }), (events) => {
    const cluster = clusterOf([[4, 4], [4], [4]], 1);
    cluster.deploy(serviceJob('web', { count: 3, memoryMiB, job }));
    for (const each of events) {
      try {
        actions[each.kind](cluster, each);
      } catch (error) {
        if (!(error instanceof RoostError)) throw error;
      }
      cluster.diagnosis('web');
      cluster.wait(each.seconds);
    }
    for (const node of names) {
      cluster.agent(node).isFailingChecks = false;
      cluster.reconnect(node);
      actions.undrain(cluster, { node });
    }
    const isWaiting = () => cluster.deployment('web').groups.every(({ deadlineAtMs }) => deadlineAtMs === undefined);
    cluster.until(
      () => cluster.deployment('web').status !== 'running' || (isWaiting() && cluster.diagnosis('web').needsOperator),
    );
    cluster.deploy(serviceJob('web', { image: 'final', count: 4, memoryMiB, job }));
    expect(cluster.containers('web').map(({ image }) => image)).toEqual(Array(4).fill('final'));
    expect(cluster.deployment('web').status).toBe('successful');
  });
  fc.assert(property, settings);
});
