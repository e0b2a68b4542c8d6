import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unobserved } from '../autopilot/observe.ts';
import { registerNode, setNodeEligibility } from '../commands/nodes.ts';
import { desiredSetFor } from '../state/desired-set.ts';
import { nodeFacts, serviceJob, systemJob } from '../testing/samples.ts';
import { recordHostReport } from './reports.ts';
import { pausePool, rerunPool, retryNodes, rollBackPool, skipNodes } from './steer.ts';
import { PoolCluster } from './testing/pool-cluster.ts';
import { isRebooting } from './voters.ts';

const namesOf = (count: number) => Array.from({ length: count }, (_, at) => `n${String(at).padStart(3, '0')}`);
const failing = { update: { script: 'fail', timeoutMs: 1000 } };
const hour = 3_600_000;
const voter = (name: string, isWell = true) => ({
  ...{ id: name, name, url: '', datacenter: '', zone: '', version: '', upgradeVersion: '', machineId: name },
  ...{ isVoter: true, isLeader: false, isRebooting: false },
  health: { ...unobserved(0), healthySinceMs: isWell ? 0 : undefined },
});

test('100 nodes in four paused pools are updated a pool a day, and the service stays up', { timeout: 120_000 }, () => {
  const names = namesOf(100);
  const cluster = new PoolCluster(names);
  const pools = [1, 2, 3, 4].map((day) => `workerpool-canary-${day}`);
  cluster.deploy(serviceJob('web', { count: 6 }));
  const before = cluster.ids('web');
  for (const [at, pool] of pools.entries())
    cluster.labelPool(pool, names.slice(at * 25, at * 25 + 25), { isPaused: true });
  expect(cluster.status(pools[0])).toMatchObject({ Updated: true, MachineCount: 25, ReadyMachineCount: 25 });
  cluster.configure('new');
  cluster.wait(5);
  expect(cluster.ids('web')).toEqual(before);
  expect(cluster.status(pools[0])).toMatchObject({ Updated: false, Updating: false, UpdatedMachineCount: 0 });

  const seen = cluster.watch('web');
  for (const [at, pool] of pools.entries()) {
    cluster.skipTo(cluster.nowMs + 24 * hour);
    cluster.do((transaction) => pausePool(transaction, pool, false));
    expect(cluster.busy()).toEqual([names[at * 25]]);
    cluster.until(() => cluster.busy().length !== 1);
    expect(cluster.busy()).toEqual([]);
    cluster.do((transaction) => pausePool(transaction, pool, true));
    expect(cluster.having('new')).toEqual(names.slice(0, at * 25 + 25));
    const status = cluster.status(pool);
    expect(status).toMatchObject({ Updated: true, ReadyMachineCount: 25, Config: status.TargetConfig, Notes: [] });
  }
  expect(seen).toEqual({ fewestAvailable: 6, mostRunning: 7 });
  expect([...cluster.state.table('allocations').values()].filter(({ isLost }) => isLost)).toEqual([]);
  const { index } = cluster.state;
  cluster.restartServer();
  cluster.wait(30);
  expect(cluster.state.index).toBe(index);
});

test('system jobs stop last, and the next node waits until they are healthy again', () => {
  const cluster = new PoolCluster(['a', 'b']);
  cluster.deploy(systemJob('dns'));
  cluster.deploy(serviceJob('web'));
  cluster.configure('new');
  cluster.until(() => !cluster.images('dns').a);
  expect(cluster.counts('web')).toEqual({ b: 1 });
  cluster.agent('a').canPull = false;
  cluster.wait(30);
  expect(cluster.progress().Nodes).toMatchObject([
    { Step: 'await-system-jobs', Reason: expect.stringContaining('"dns"') },
    { State: 'waiting' },
  ]);
  cluster.agent('a').canPull = true;
  cluster.finish();
  expect(cluster.counts('dns')).toEqual({ a: 1, b: 1 });
});

test('a failure halts the pool and keeps the node cordoned, until it is retried or skipped', () => {
  const cluster = new PoolCluster(['a', 'b', 'c']);
  for (const name of ['a', 'b']) cluster.agent(name).host.isFailingVerification = true;
  cluster.configure('new');
  cluster.settle();
  expect(cluster.progress().Nodes[0]).toMatchObject({ State: 'degraded', Step: 'verify', Output: 'no route to host' });
  cluster.deploy(systemJob('dns'));
  expect(cluster.counts('dns')).toEqual({ b: 1, c: 1 });
  cluster.agent('a').host.isFailingVerification = false;
  cluster.do((transaction) => retryNodes(transaction, 'default'));
  cluster.settle();
  expect([cluster.having('new'), cluster.busy()]).toEqual([['a'], ['b']]);
  cluster.do((transaction) => skipNodes(transaction, 'default'));
  cluster.finish();
  expect(cluster.having('new')).toEqual(['a', 'c']);
  expect(cluster.notes()).toContain('It skips b.');
});

test('a rollback restores files, holds the pools after it, and ends with the next change', () => {
  const cluster = new PoolCluster(['a', 'b', 'c']);
  cluster.labelPool('canary', ['a', 'b']);
  cluster.pool('default', { after: ['canary'] });
  cluster.configure('good');
  cluster.finish();
  cluster.agent('b').host.isFailingVerification = true;
  cluster.configure('bad');
  cluster.settle();
  cluster.do((transaction) => rollBackPool(transaction, 'canary'));
  cluster.settle();
  expect([cluster.having('good'), cluster.busy()]).toEqual([['a', 'b', 'c'], []]);
  expect(cluster.agent('a').host.orders.map(({ isRollback }) => isRollback)).toEqual([false, false, true]);
  expect(cluster.notes()).toContain('"canary", which was rolled back');
  cluster.agent('b').host.isFailingVerification = false;
  cluster.configure('better');
  cluster.finish();
  expect(cluster.having('better')).toEqual(['a', 'b', 'c']);
});

test('a pool waits out the soak time, and a rerun repeats an unchanged config', () => {
  const cluster = new PoolCluster(['a', 'b']);
  cluster.labelPool('canary', ['b']);
  cluster.pool('default', { after: ['canary'], soakMs: hour });
  cluster.configure('new');
  cluster.finish('canary');
  cluster.skipTo(cluster.nowMs + hour - 1000);
  expect([cluster.busy(), cluster.notes()]).toEqual([[], expect.stringContaining('soaks until')]);
  cluster.wait(1);
  expect(cluster.busy()).toEqual(['a']);
  cluster.do((transaction) => rerunPool(transaction, 'canary'));
  cluster.settle();
  expect(cluster.agent('b').host.orders.map(({ content }) => content.serial)).toEqual([0, 1]);
});

test('nodes start only in the window, and only while the median time still fits', () => {
  const cluster = new PoolCluster(namesOf(4));
  cluster.skipTo(Date.parse('2027-07-01T12:00Z'));
  for (const { host } of cluster.agents.values()) host.rebootTicks = 20;
  cluster.pool('default', { windows: [{ cron: '0 2 * * *', durationMs: 60_000, timeZone: 'Europe/Berlin' }] });
  cluster.configure('new');
  expect(cluster.notes()).toContain('opens at 2027-07-02T00:00:00Z');
  cluster.skipTo(Date.parse('2027-07-02T00:00Z'));
  cluster.wait(120);
  expect(cluster.having('new')).toHaveLength(2);
  cluster.skipTo(Date.parse('2027-07-03T00:00Z'));
  cluster.wait(60);
  expect(cluster.having('new')).toHaveLength(4);
});

test('work that cannot move blocks its node, or stops and returns in place, across a restart of the server', () => {
  const cluster = new PoolCluster(['a']);
  cluster.deploy(serviceJob('web', { count: 2 }));
  cluster.configure('new');
  cluster.settle();
  expect(cluster.notes()).toMatch(/could never finish, since web.main\[0\] fits on no other node.*allow_downtime/);
  cluster.pool('default', { allowsDowntime: true });
  cluster.until(() => cluster.agent('a').host.isOff);
  cluster.restartServer(2 * hour);
  cluster.settle();
  expect([cluster.having('new'), cluster.counts('web'), cluster.busy()]).toEqual([['a'], { a: 2 }, []]);
});

test('replicas with data stop one at a time, whatever max_unavailable allows', () => {
  const cluster = new PoolCluster(['a', 'b', 'c']);
  cluster.deploy(serviceJob('db', { count: 3, group: { hasStickyDisk: true } }));
  cluster.configure('new');
  expect(cluster.notes()).toContain('has its data there');
  const seen = cluster.watch('db');
  cluster.pool('default', { allowsDowntime: true, maxUnavailable: { amount: 100, unit: 'percent' } });
  cluster.finish();
  cluster.settle();
  expect([seen.fewestAvailable, cluster.counts('db')]).toEqual([2, { a: 1, b: 1, c: 1 }]);
});

test('a node that does not return is degraded, and what it says later is kept', () => {
  const cluster = new PoolCluster(['a', 'b']);
  cluster.pool('default', { stepTimeoutMs: 10_000 });
  cluster.agent('a').host.rebootTicks = 30;
  cluster.configure('new');
  cluster.wait(20);
  expect(cluster.notes()).toContain('a is degraded at the reboot step: it did not finish within 10s');
  cluster.settle();
  expect(cluster.busy()).toEqual(['a']);
  cluster.do((transaction) => retryNodes(transaction, 'default'));
  cluster.finish();
  expect(cluster.agent('a').host.orders).toHaveLength(1);
});

test("nodes that are down or unwilling are named, and an operator's ineligibility stays", () => {
  const cluster = new PoolCluster(['a', 'b']);
  cluster.join('shy');
  cluster.disconnect('b');
  cluster.do((transaction) => setNodeEligibility(transaction, 'a', false));
  cluster.configure('new');
  cluster.settle();
  expect(cluster.notes()).toMatch(/used up by b \(down\).*shy: its agent does not allow host updates/s);
  cluster.do((transaction) => skipNodes(transaction, 'default', ['b']));
  cluster.settle();
  expect([cluster.having('new'), cluster.state.node('a')?.isEligible]).toEqual([['a'], false]);
});

test('hosts with voters go one at a time across pools, and only while the quorum holds', () => {
  const cluster = new PoolCluster(['a', 'b', 'c']);
  cluster.servers = [voter('a'), voter('b', false), voter('c', false)];
  cluster.labelPool('canary', ['c']);
  cluster.pool('default', { maxUnavailable: { amount: 2, unit: 'count' } });
  cluster.configure('new');
  cluster.wait(10);
  expect([cluster.busy(), cluster.notes()]).toEqual([[], expect.stringContaining('the quorum needs 2')]);
  cluster.servers = ['a', 'b', 'c'].map((name) => voter(name));
  cluster.onTick = () => {
    expect(cluster.busy().length).toBeLessThan(2);
    for (const [name, { host }] of cluster.agents)
      if (host.isOff) expect(isRebooting(cluster.state, voter(name))).toBe(true);
  };
  cluster.until(() => cluster.having('new').length === 3);
});

test('a host that is overdue may still reboot, so it takes no work, and the next voter waits', () => {
  const cluster = new PoolCluster(['a', 'b', 'c']);
  cluster.servers = ['a', 'b', 'c'].map((name) => voter(name));
  cluster.labelPool('canary', ['a'], { stepTimeoutMs: 10_000 });
  const { host } = cluster.agent('a');
  host.tick = () => {};
  cluster.configure('new');
  cluster.wait(30);
  expect([cluster.status('canary').Degraded, cluster.busy(), cluster.having('new')]).toEqual([true, ['a'], []]);
  expect(() => cluster.do((transaction) => skipNodes(transaction, 'canary'))).toThrow('could reboot it');
  host.report = { attemptId: host.orders[0].attemptId, step: 'apply', outcome: 'failed', output: '' };
  cluster.finish();
  expect(cluster.having('new')).toEqual(['b', 'c']);
});

test('a rollback reboots if a config that it takes back did', () => {
  const cluster = new PoolCluster(['a']);
  for (const [motd, reboot] of [
    ['good', 'never'],
    ['bad', 'always'],
    ['worse', 'never'],
  ] as const) {
    cluster.configure(motd, { reboot });
    cluster.finish();
  }
  cluster.do((transaction) => rollBackPool(transaction, 'default', cluster.progress().History[2]?.Name));
  expect(isRebooting(cluster.state, voter('a'))).toBe(true);
  cluster.finish();
  expect(cluster.agent('a').host.orders.at(-1)).toMatchObject({ isRollback: true, content: { reboot: 'always' } });
});

test("a node's assignments carry its labels, and the pool that they put it in", () => {
  const cluster = new PoolCluster(['a'], { meta: { rack: '1', disk: 'ssd' } });
  cluster.deploy(serviceJob('web'));
  cluster.labelPool('canary', ['a']);
  cluster.label('a', { rack: '2', disk: null });
  expect(desiredSetFor(cluster.state, 'a').assignments[0]?.node).toEqual({
    meta: { rack: '2', canary: '' },
    pool: 'canary',
  });
});

test("a report looks at none of a large cluster's other nodes", () => {
  const cluster = new PoolCluster([]);
  cluster.do((transaction) => {
    for (const name of namesOf(10_000))
      registerNode(transaction, name, '', nodeFacts(name, { consents: ['host_updates'] }));
  });
  cluster.configure('new');
  let looks = 0;
  for (const node of cluster.state.table('nodes').values()) {
    const { update } = node;
    Object.defineProperty(node, 'update', { get: () => ++looks && update, enumerable: true });
  }
  const attemptId = cluster.state.node('n000')?.update?.attemptId ?? '';
  cluster.do((transaction) =>
    recordHostReport(transaction, 'n000', { attemptId, step: 'verify', outcome: 'succeeded', output: '' }),
  );
  expect(cluster.busy()).toEqual(['n001']);
  expect(looks).toBeLessThan(200);
});

test('max_unavailable and migrate limits hold, and every rollout ends', { timeout: 120_000 }, () => {
  const story = fc.record({
    nodes: fc.integer({ min: 3, max: 8 }),
    canaries: fc.integer({ min: 0, max: 3 }),
    atOnce: fc.integer({ min: 1, max: 4 }),
    count: fc.integer({ min: 1, max: 6 }),
    memoryMiB: fc.constantFrom(64, 250),
    events: fc.array(fc.tuple(fc.nat(12), fc.constantFrom('restart', 'configure', 'rollback', 'fail')), {
      maxLength: 4,
    }),
  });
  const cancelledDrain = {
    nodes: 3,
    canaries: 0,
    atOnce: 2,
    count: 2,
    memoryMiB: 64,
    events: [
      [6, 'rollback'],
      [1, 'restart'],
    ],
  };
  const property = fc.property(story, ({ nodes, canaries, atOnce, count, memoryMiB, events }) => {
    const names = namesOf(nodes);
    const cluster = new PoolCluster(names);
    const maxUnavailable = { amount: atOnce, unit: 'count' } as const;
    cluster.pool('default', { maxUnavailable });
    cluster.labelPool('canary', names.slice(0, canaries), { maxUnavailable });
    cluster.deploy(systemJob('dns'));
    cluster.deploy(serviceJob('web', { count, memoryMiB }));
    const seen = cluster.watch('web');
    const watch = cluster.onTick;
    const pools = ['canary', 'default'];
    cluster.onTick = () => {
      watch();
      for (const pool of pools) expect(cluster.state.rosters.of(pool).unavailable.size).toBeLessThanOrEqual(atOnce);
    };
    cluster.configure('first');
    for (const [at, [seconds, event]] of events.entries()) {
      cluster.wait(seconds);
      if (event === 'restart') cluster.restartServer(5000);
      else if (event !== 'rollback') cluster.configure(`${at}`, event === 'fail' ? failing : {});
      else cluster.do((transaction) => rollBackPool(transaction, 'default', cluster.progress().History[1]?.Name));
    }
    cluster.configure('last');
    cluster.until(() => {
      for (const pool of pools)
        if (cluster.state.rosters.of(pool).degraded.size > 0)
          cluster.do((transaction) => retryNodes(transaction, pool));
      return cluster.having('last').length === nodes && cluster.busy().length === 0;
    });
    expect(seen.fewestAvailable).toBe(count);
    expect(seen.mostRunning).toBeLessThanOrEqual(count + 1);
  });
  fc.assert(property, {
    seed: Number(process.env.SEED ?? 1),
    numRuns: Number(process.env.RUNS ?? 25),
    examples: [[cancelledDrain]],
  });
});

test('a drain does not wait for an instance that only its own node could take back', () => {
  const cluster = new PoolCluster(['a']);
  cluster.deploy(serviceJob('web', { count: 3 }));
  cluster.pool('default', { allowsDowntime: true });
  cluster.configure('new');
  cluster.finish();
  const preparing = () => cluster.state.allocationsOn('a').filter(({ intent }) => intent === 'prepare');
  cluster.until(() => preparing().length === 3);
  // One image is slow to arrive, so the next drain withdraws its allocation.
  cluster.agent('a').stalledIds.add(preparing()[0].id);
  cluster.settle();
  cluster.configure('newer');
  cluster.finish();
  cluster.settle();
  expect([cluster.having('newer'), cluster.counts('web')]).toEqual([['a'], { a: 3 }]);
});
