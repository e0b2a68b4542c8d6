import { expect, test } from 'vitest';
import { releaseAllocation, stopAllocationByHand } from '../../commands/allocations.ts';
import { cancelDrain } from '../../commands/drains.ts';
import { stopJob, submitJob } from '../../commands/jobs.ts';
import { setNodeEligibility, setNodeStatus } from '../../commands/nodes.ts';
import { serviceJob, systemJob } from '../../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../../testing/simulated-cluster.ts';
import { explainDrain } from '../drain.ts';
import { jobStatusOf } from '../status.ts';

const reschedule = (policy) => ({
  reschedule: {
    isUnlimited: true,
    attempts: 0,
    intervalMs: 0,
    delayMs: 5000,
    delayFunction: 'constant',
    maxDelayMs: 0,
    ...policy,
  },
});
const disconnect = (policy) => ({
  disconnect: { lostAfterMs: 600_000, replaces: true, reconcile: 'best_score', ...policy },
});
const withVolume = (image, options = {}) => {
  const mounts = [{ type: 'volume', source: 'data', target: '/data', isReadOnly: false }];
  return serviceJob('db', { task: { config: { driver: 'docker', image, mounts } }, ...options });
};
const batch = (id, image, options = {}) =>
  serviceJob(id, {
    image,
    maxParallel: 0,
    job: { type: 'batch' },
    group: reschedule({ isUnlimited: false, attempts: 1, intervalMs: 1e6 }),
    ...options,
  });
const statusOf = (cluster, id) => jobStatusOf(cluster.world, cluster.state.job(keyOf(id)));
const drainOf = (cluster, name) => cluster.state.node(name).drain.status;

function running(job, nodes = ['a', 'b']) {
  const cluster = new SimulatedCluster(nodes);
  cluster.deploy(job);
  return cluster;
}

test.each([
  [{ delayFunction: 'constant' }, [5, 5, 5, 5, 5, 5]],
  [{ delayFunction: 'exponential', maxDelayMs: 60_000 }, [5, 10, 20, 40, 60, 60]],
  [{ delayFunction: 'fibonacci', maxDelayMs: 30_000 }, [5, 5, 10, 15, 25, 30]],
  [{ isUnlimited: false, attempts: 2, intervalMs: 1e6 }, [5, 5]],
])('the reschedule policy %j waits %j seconds', (policy, expected) => {
  const cluster = new SimulatedCluster(['a', 'b']);
  const waits = new Map();
  cluster.onTick = () => {
    for (const { id, previousId, createdAtMs } of cluster.state.allocationsOf(keyOf('web'))) {
      const previous = cluster.state.table('allocations').get(previousId);
      if (previous) waits.set(id, (createdAtMs - previous.endedAtMs) / 1000);
    }
  };
  cluster.run(serviceJob('web', { image: 'crash', group: reschedule(policy) }));
  cluster.wait(300);
  expect([...waits.values()].slice(0, 6)).toEqual(expected);
});

test('a failed allocation is rescheduled on another node, and one stopped by hand is replaced at once', () => {
  const cluster = running(serviceJob('web'));
  cluster.agent('a').crash('web');
  cluster.settle();
  const { b } = cluster.ids('web');
  cluster.do((transaction) => stopAllocationByHand(transaction, b));
  cluster.wait(4);
  expect(cluster.containers('web')).toMatchObject([{ id: expect.not.stringMatching(b) }]);
});

test('work on a lost node is replaced, and its old copy stops when the node returns', () => {
  const cluster = running(serviceJob('web'));
  cluster.disconnect('a');
  cluster.wait(3);
  const { b } = cluster.ids('web');
  cluster.reconnect('a');
  cluster.wait(1);
  expect(cluster.ids('web')).toEqual({ b });
});

test('work that nothing could replace carries on when its node returns', () => {
  const cluster = running(serviceJob('web'), ['a']);
  const before = cluster.ids('web');
  cluster.disconnect('a');
  cluster.wait(100);
  cluster.reconnect('a');
  cluster.settle();
  expect(cluster.ids('web')).toEqual(before);
});

test.each([
  [{}, 60, 'a'],
  [{ reconcile: 'keep_original' }, 60, 'a'],
  [{ reconcile: 'longest_running' }, 60, 'a'],
  [{ reconcile: 'keep_replacement' }, 60, 'b'],
  [{ lostAfterMs: 30_000 }, 60, 'b'],
])('with the disconnect block %j, after %i s away, only the copy on %s remains', (policy, seconds, winner) => {
  const cluster = running(serviceJob('web', { group: disconnect(policy) }));
  cluster.disconnect('a');
  cluster.wait(seconds);
  const both = cluster.ids('web');
  expect(Object.keys(both)).toEqual(['a', 'b']);
  cluster.reconnect('a');
  cluster.wait(5);
  expect(cluster.ids('web')).toEqual({ [winner]: both[winner] });
});

test('an original that died while it was away does not win', () => {
  const cluster = running(serviceJob('web', { group: disconnect({ reconcile: 'keep_original' }) }));
  cluster.disconnect('a');
  cluster.settle();
  const { b } = cluster.ids('web');
  cluster.agent('a').crash('web');
  cluster.reconnect('a');
  cluster.settle();
  expect(cluster.ids('web')).toEqual({ b });
});

test('replace = false waits and says so; stop_on_client_after holds the replacement back', () => {
  const cluster = running(serviceJob('waits', { group: disconnect({ replaces: false }) }));
  cluster.deploy(serviceJob('fenced', { group: disconnect({ stopOnAgentAfterMs: 60_000 }) }));
  cluster.disconnect('a');
  cluster.wait(55);
  expect(cluster.counts('fenced').b).toBeUndefined();
  cluster.wait(700);
  expect([cluster.counts('fenced').b, cluster.counts('waits')]).toEqual([1, { a: 1 }]);
  expect(cluster.diagnosis('waits').summary).toMatch(/disconnect block says to wait/);
});

test('a drain starts each replacement first, one at a time, stops system jobs last, and ends when all have exited', () => {
  const cluster = running(serviceJob('web', { count: 3 }), ['a']);
  cluster.deploy(systemJob('dns'));
  cluster.join('b');
  cluster.agent('a').stopTicks = 1;
  const seen = cluster.watch('web');
  cluster.drain('a');
  cluster.until(() => cluster.counts('dns').a === undefined || drainOf(cluster, 'a') === 'complete');
  expect(cluster.agent('a').running()).toEqual([]);
  cluster.settle();
  expect([seen.fewestAvailable, cluster.counts('web'), drainOf(cluster, 'a')]).toEqual([3, { b: 3 }, 'complete']);
  expect(seen.mostRunning).toBeLessThanOrEqual(5);
  cluster.do((transaction) => setNodeEligibility(transaction, 'a', true));
  cluster.settle();
  expect(cluster.counts('dns')).toEqual({ a: 1, b: 1 });
});

test('a drain with nowhere to go says so, stops at its deadline even across a restart, and the work returns', () => {
  const cluster = running(serviceJob('web'), ['a']);
  cluster.deploy(systemJob('dns'));
  cluster.drain('a', 60_000, true);
  cluster.wait(30);
  expect(explainDrain(cluster.world, 'a')).toMatchObject([{ reason: 'there is no other node' }]);
  expect(() => cluster.do((transaction) => setNodeEligibility(transaction, 'a', true))).toThrow(/being drained/);
  cluster.restartServer();
  cluster.wait(32);
  expect([cluster.counts('web'), cluster.counts('dns'), drainOf(cluster, 'a')]).toEqual([{}, { a: 1 }, 'complete']);
  cluster.do((transaction) => cancelDrain(transaction, 'a', { marksEligible: true }));
  cluster.settle();
  expect(cluster.counts('web')).toEqual({ a: 1 });
});

test('a replacement that is unhealthy does not cost the drained node its working allocation', () => {
  const cluster = running(serviceJob('web'));
  cluster.agent('b').isFailingChecks = true;
  const seen = cluster.watch('web');
  cluster.drain('a');
  cluster.wait(100);
  expect(explainDrain(cluster.world, 'a')[0].reason).toMatch(/its replacement on b/);
  cluster.agent('b').isFailingChecks = false;
  cluster.wait(60);
  expect([seen.fewestAvailable, drainOf(cluster, 'a')]).toEqual([1, 'complete']);
});

test('a drain during a canary moves old allocations at their own version, and a system canary to another node', () => {
  const cluster = running(serviceJob('web', { count: 2 }), ['a', 'b', 'c']);
  cluster.deploy(systemJob('dns'));
  cluster.deploy(serviceJob('web', { count: 2, image: 'app:2', canary: 1 }));
  cluster.deploy(systemJob('dns', { image: 'app:2', canary: 30 }));
  cluster.drain('a');
  cluster.settle();
  cluster.do((transaction) => setNodeEligibility(transaction, 'a', true));
  cluster.settle();
  expect(
    cluster
      .containers('web')
      .map(({ image }) => image)
      .sort(),
  ).toEqual(['app:1', 'app:1', 'app:2']);
  expect(cluster.images('dns')).toEqual({ a: 'app:1', b: 'app:2', c: 'app:1' });
});

test('work with data stays on its node through a crash, a stop, an outage and a drain, until it is released', () => {
  const cluster = running(withVolume('db:1'));
  const nodes = new Set();
  cluster.onTick = () => nodes.add(Object.keys(cluster.counts('db')).join());
  cluster.agent('a').crash('db');
  cluster.settle();
  cluster.do((transaction) => stopJob(transaction, keyOf('db'), { purges: false }));
  cluster.deploy(
    serviceJob('fills-b-more', {
      job: { constraints: [{ attribute: '${node.unique.name}', operator: '=', value: 'b' }] },
    }),
  );
  cluster.deploy(withVolume('db:1'));
  cluster.disconnect('a');
  cluster.settle();
  expect(cluster.diagnosis('db').summary).toMatch(/waits there with its data.*roost alloc release/);
  cluster.reconnect('a');
  cluster.drain('a', 60_000);
  expect(explainDrain(cluster.world, 'a')[0].reason).toMatch(/its data is here/);
  const { a } = cluster.ids('db');
  cluster.wait(90);
  expect(cluster.reasons('db').a).toMatch(/has the group's data, but it is marked ineligible/);
  expect([...nodes].sort()).toEqual(['', 'a']);
  cluster.do((transaction) => releaseAllocation(transaction, a));
  cluster.settle();
  expect(cluster.counts('db')).toEqual({ b: 1 });
});

test.each([{}, { maxSurge: { amount: 2, unit: 'count' } }, { canary: 1, autoPromote: true }])(
  'two versions take turns on a volume, even with %j and two instances on the node, and the plan says so',
  (update) => {
    const cluster = running(withVolume('db:1', { count: 3 }));
    cluster.agent('a').stopTicks = 3;
    expect(cluster.plan(withVolume('db:2', { count: 3, ...update })).notes).toEqual([
      expect.stringContaining('in turn'),
    ]);
    const seen = cluster.watch('db');
    cluster.deploy(withVolume('db:2', { count: 3, ...update }));
    expect([cluster.counts('db'), cluster.deployment('db').status, seen]).toEqual([
      { a: 2, b: 1 },
      'successful',
      { mostRunning: 3, fewestAvailable: 1 },
    ]);
  },
);

test('shared_volumes lets them overlap, on the same node', () => {
  const cluster = running(withVolume('db:1'));
  const seen = cluster.watch('db');
  cluster.deploy(withVolume('db:2', { sharesVolumes: true, maxSurge: { amount: 1, unit: 'count' } }));
  expect([cluster.images('db'), seen.fewestAvailable]).toEqual([{ a: 'db:2' }, 1]);
});

test('batch work runs once, in turns if it does not all fit, and a failure gets its attempts and no more', () => {
  const cluster = new SimulatedCluster(['a']);
  const started = new Set();
  cluster.onTick = () => [...cluster.containers('ok'), ...cluster.containers('bad')].map(({ id }) => started.add(id));
  cluster.run(batch('ok', 'task', { count: 5, memoryMiB: 500 }));
  expect(statusOf(cluster, 'ok')).toBe('running');
  cluster.deploy(batch('bad', 'crash'));
  cluster.restartServer();
  cluster.join('b');
  cluster.settle();
  expect([started.size, statusOf(cluster, 'ok'), statusOf(cluster, 'bad')]).toEqual([7, 'dead', 'dead']);
  expect(cluster.diagnosis('bad').summary).toMatch(/attempts are used up/);
});

test('a drain lets batch work finish where it is', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.run(batch('ok', 'task'));
  cluster.wait(2);
  cluster.drain('a');
  cluster.settle();
  expect([...cluster.state.allocationsOf(keyOf('ok'))]).toMatchObject([
    { nodeId: 'a', intent: 'run', report: { phase: 'complete' } },
  ]);
});

test('sysbatch work runs once on each node, and not on a node that joins after it is over', () => {
  const cluster = running(systemJob('sweep', { image: 'task', maxParallel: 0, job: { type: 'sysbatch' } }));
  cluster.join('c');
  cluster.settle();
  expect(
    [...cluster.state.allocationsOf(keyOf('sweep'))].map(({ nodeId, report }) => `${nodeId} ${report.phase}`),
  ).toEqual(['a complete', 'b complete']);
  expect(statusOf(cluster, 'sweep')).toBe('dead');
});

test('a renamed group stays with its volume, and takes its turn on it', () => {
  const cluster = new SimulatedCluster(['b']);
  cluster.deploy(withVolume('db:1'));
  cluster.join('a', { total: { cpuMhz: 200, memoryMiB: 100 } });
  const job = withVolume('db:2');
  cluster.deploy({ ...job, groups: job.groups.map((group) => ({ ...group, name: 'renamed' })) });
  expect(cluster.containers('db')).toMatchObject([{ node: 'b', image: 'db:2' }]);
});

test('a move that failed is forgotten once the drain is over', () => {
  const cluster = running(serviceJob('web', { group: reschedule({ isUnlimited: false }) }));
  cluster.agent('b').canPull = false;
  cluster.drain('a');
  cluster.wait(5);
  cluster.do((transaction) => cancelDrain(transaction, 'a', { marksEligible: true }));
  expect(cluster.diagnosis('web')).toBeUndefined();
  cluster.agent('b').canPull = true;
  cluster.disconnect('a');
  cluster.settle();
  expect(cluster.counts('web').b).toBe(1);
});

test('a service that has given up asks for an operator', () => {
  const cluster = running(serviceJob('web', { group: reschedule({ isUnlimited: false }) }));
  cluster.agent('a').crash('web');
  cluster.settle();
  expect(cluster.diagnosis('web')).toMatchObject({
    needsOperator: true,
    hint: expect.stringContaining('roost rollout restart web'),
  });
});

test('a canary can take the place of a stand-in that was placed in the same moment', () => {
  const cluster = running(serviceJob('web', { count: 2 }));
  cluster.do((transaction) => {
    setNodeStatus(transaction, 'b', 'down');
    submitJob(transaction, {
      job: serviceJob('web', { image: 'app:2', count: 2, canary: 2, maxParallel: 2, group: { hasStickyDisk: true } }),
    });
  });
  cluster.agent('b').isConnected = false;
  cluster.settle();
  expect(cluster.deployment('web').groups).toMatchObject([{ availableCanaries: 2 }]);
});

test('an update does not take the place of an instance that is about to move', () => {
  const one = { amount: 1, unit: 'count' };
  const web = (image) => serviceJob('web', { image, count: 3, maxSurge: one, maxUnavailable: one });
  const cluster = new SimulatedCluster(['a', 'b', 'c']);
  cluster.deploy(web('web:1'));
  // With nowhere to go for now, the one on "c" moves only after the update has begun.
  cluster.do((transaction) => {
    for (const name of ['a', 'b']) setNodeEligibility(transaction, name, false);
  });
  cluster.drain('c');
  cluster.run(web('web:2'));
  const seen = cluster.watch('web');
  cluster.join('e');
  cluster.settle();
  expect(cluster.counts('web')).toEqual({ e: 3 });
  // The count, the surge and the move.
  expect(seen.mostRunning).toBe(5);
});
