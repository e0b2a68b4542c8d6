import { expect, test } from 'vitest';
import { rebalanceJob } from '../../commands/allocations.ts';
import { stopJob } from '../../commands/jobs.ts';
import { setSchedulerAlgorithm } from '../../commands/scheduler-settings.ts';
import { serviceJob, spreadOver } from '../../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../../testing/simulated-cluster.ts';

const byDatacenter = spreadOver('${node.datacenter}');
const zoneOf = (node) => node[0];
const zoned = (...names) => Object.fromEntries(names.map((name) => [name, { datacenter: zoneOf(name) }]));
const distinctHosts = { constraints: [{ attribute: '', operator: 'distinct_hosts', value: '' }] };

test("a group's instances go to different nodes, while different jobs are packed or spread as the cluster is set", () => {
  const cluster = new SimulatedCluster(['a', 'b', 'c']);
  cluster.deploy(serviceJob('first', { count: 4 }));
  expect(cluster.counts('first')).toEqual({ a: 2, b: 1, c: 1 });
  cluster.deploy(serviceJob('packed'));
  cluster.do((transaction) => setSchedulerAlgorithm(transaction, 'spread'));
  cluster.deploy(serviceJob('spread'));
  expect([cluster.counts('packed'), cluster.counts('spread')]).toEqual([{ a: 1 }, { b: 1 }]);
});

test.each([
  [{}, 9, { e: 3, n: 3, w: 3 }],
  [{ e: 75, w: 25 }, 8, { e: 6, w: 2 }],
  [{ e: 70, w: 20, n: 10 }, 10, { e: 7, w: 2, n: 1 }],
  [{ n: 50 }, 8, { n: 4, e: 3, w: 1 }],
])('the targets %j share %i allocations as %j', (targets, count, expected) => {
  const cluster = new SimulatedCluster(zoned('e1', 'e2', 'e3', 'w1', 'n1'));
  cluster.deploy(serviceJob('web', { count, job: spreadOver('${attr.consul.datacenter}', targets) }));
  expect(cluster.counts('web', zoneOf)).toEqual(expected);
});

test('two spreads are both kept', () => {
  const node = (datacenter, rack) => ({ datacenter, meta: { rack } });
  const cluster = new SimulatedCluster({ a: node('e', '1'), b: node('e', '2'), c: node('w', '1'), d: node('w', '2') });
  cluster.deploy(serviceJob('web', { count: 2, job: byDatacenter, group: spreadOver('${meta.rack}') }));
  expect(cluster.counts('web')).toEqual({ a: 1, d: 1 });
});

test('affinities draw and repel, and give way when there is no room', () => {
  const cluster = new SimulatedCluster(['a', 'b', 'c']);
  const affinity = (value, weight) => ({ attribute: '${node.unique.name}', operator: '=', value, weight });
  cluster.deploy(
    serviceJob('web', { count: 3, memoryMiB: 500, group: { affinities: [affinity('c', 50), affinity('a', -50)] } }),
  );
  expect(cluster.counts('web')).toEqual({ c: 2, b: 1 });
});

test('distinct_property allows so many for each value, and leaves out nodes without one', () => {
  const rack = (name) => ({ meta: { rack: name } });
  const cluster = new SimulatedCluster({ a1: rack('a'), a2: rack('a'), a3: rack('a'), b1: rack('b'), x: {} });
  const constraints = [{ attribute: '${meta.rack}', operator: 'distinct_property', value: '2' }];
  expect(cluster.deploy(serviceJob('web', { count: 5, group: { constraints } })).shortfalls).toMatchObject([
    { unplaced: 1 },
  ]);
  expect(cluster.counts('web', zoneOf)).toEqual({ a: 2, b: 2 });
});

test('adding distinct_hosts moves only the allocations that share a node', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(serviceJob('web', { count: 2 }));
  const before = cluster.containers('web').map(({ id }) => id);
  cluster.join('b');
  cluster.deploy(serviceJob('web', { count: 2, group: distinctHosts }));
  expect([cluster.counts('web'), cluster.ids('web').a]).toEqual([{ a: 1, b: 1 }, before[0]]);
});

test('what cannot be placed says why for each node, and is placed as soon as there is room', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(serviceJob('hog', { memoryMiB: 1000 }));
  cluster.deploy(serviceJob('web', { count: 2, group: { ports: [{ label: 'http', static: 80 }] } }));
  expect(cluster.reasons('web')).toEqual({
    a: 'it has 24 MiB of memory free, and the group needs 64',
    b: 'its port 80 is taken by group "main" of the job default/web',
  });
  expect(cluster.diagnosis('web').summary).toMatch(/has no node for 1 allocation/);
  cluster.plan(serviceJob('web', { image: 'only planned' }));
  cluster.do((transaction) => stopJob(transaction, keyOf('hog'), { purges: false }));
  cluster.settle();
  expect([cluster.counts('web'), cluster.deployment('web').status]).toEqual([{ a: 1, b: 1 }, 'successful']);
});

test('blue/green ends 2/2 after an outage left all four in one datacenter, and again every time', () => {
  const web = (image) =>
    serviceJob('web', { image, count: 4, canary: 4, maxParallel: 4, autoPromote: true, job: byDatacenter });
  const cluster = new SimulatedCluster(zoned('e1', 'e2'));
  cluster.deploy(web('web:0'));
  for (const [name, facts] of Object.entries(zoned('w1', 'w2'))) cluster.join(name, facts);
  for (const image of ['web:1', 'web:2']) {
    cluster.deploy(web(image));
    expect(cluster.counts('web')).toEqual({ e1: 1, e2: 1, w1: 1, w2: 1 });
  }
});

test('a rolling update keeps the spread while it runs', () => {
  const web = (image) => serviceJob('web', { image, count: 6, maxParallel: 3, job: byDatacenter });
  const cluster = new SimulatedCluster(zoned('e1', 'w1', 'n1'));
  cluster.deploy(web('web:1'));
  const zonesServed = new Set();
  cluster.onTick = () =>
    zonesServed.add(
      new Set(
        cluster
          .containers('web')
          .filter(({ report }) => report.isPassing)
          .map(({ node }) => node),
      ).size,
    );
  cluster.deploy(web('web:2'));
  expect([...zonesServed]).toEqual([3]);
});

test('rebalance moves the fewest that mend the skew, within the update limits', () => {
  const cluster = new SimulatedCluster(zoned('e1', 'e2'));
  cluster.deploy(serviceJob('web', { count: 6, canary: 2, job: byDatacenter }));
  for (const [name, facts] of Object.entries(zoned('w1', 'n1'))) cluster.join(name, facts);
  const rebalance = () => cluster.do((transaction) => rebalanceJob(transaction, keyOf('web'))).moves;
  const seen = cluster.watch('web');
  expect(rebalance()).toBe(4);
  expect(rebalance).toThrow(/its latest deployment is running/);
  cluster.settle();
  expect(cluster.counts('web', zoneOf)).toEqual({ e: 2, w: 2, n: 2 });
  expect([seen, rebalance()]).toEqual([{ mostRunning: 6, fewestAvailable: 5 }, 0]);
});

test('without a spread block, rebalance evens a group out over the nodes', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(serviceJob('web', { count: 4 }));
  cluster.join('b');
  cluster.do((transaction) => rebalanceJob(transaction, keyOf('web')));
  cluster.settle();
  expect(cluster.counts('web')).toEqual({ a: 2, b: 2 });
});

test('scaling down keeps the spread, and scaling up again closes the gap in the indexes', () => {
  const web = (count) => serviceJob('web', { count, job: byDatacenter });
  const indexes = () =>
    cluster
      .containers('web')
      .map(({ assignment }) => assignment.index)
      .sort();
  const cluster = new SimulatedCluster(zoned('e1'));
  cluster.deploy(web(3));
  cluster.join('w1', { datacenter: 'w' });
  cluster.deploy(web(6));
  cluster.deploy(web(2));
  expect([cluster.counts('web', zoneOf), indexes()]).toEqual([{ e: 1, w: 1 }, [0, 3]]);
  cluster.deploy(web(4));
  expect([cluster.counts('web', zoneOf), indexes()]).toEqual([{ e: 2, w: 2 }, [0, 1, 2, 3]]);
});

test.each([
  [{}, 'b'],
  [{ task: { env: { SHARD: '${NOMAD_ALLOC_INDEX}' } } }, 'a'],
])('scaling down stops what is broken first, unless the job uses its indexes: %j keeps %s', (options, kept) => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(serviceJob('web', { count: 2, ...options }));
  cluster.agent('a').isFailingChecks = true;
  cluster.wait(1);
  cluster.run(serviceJob('web', { count: 1, ...options }));
  cluster.wait(2);
  expect(cluster.counts('web')).toEqual({ [kept]: 1 });
});

test('blue/green ends 2/2 even when one datacenter has no room for canaries', () => {
  const web = (image) =>
    serviceJob('web', { image, count: 4, canary: 4, autoPromote: true, memoryMiB: 400, job: byDatacenter });
  const cluster = new SimulatedCluster({
    ...zoned('w1'),
    e1: { datacenter: 'e', total: { cpuMhz: 4000, memoryMiB: 8000 } },
  });
  cluster.deploy(web('blue'));
  cluster.run(web('green'));
  cluster.until(() => cluster.deployment('web').status === 'successful');
  expect(cluster.containers('web').map(({ node, image }) => `${node} ${image}`)).toEqual([
    'w1 green',
    'w1 green',
    'e1 green',
    'e1 green',
  ]);
});
