import { expect, test } from 'vitest';
import { releaseAllocation } from '../../commands/allocations.ts';
import { stopJob } from '../../commands/jobs.ts';
import { Refuges } from '../../pools/refuges.ts';
import { serviceJob, systemJob } from '../../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../../testing/simulated-cluster.ts';
import { stack } from '../../testing/stacks.ts';
import { explainDrain } from '../drain.ts';
import { anchorsIn, moveAnchor } from './commands.ts';

const having = (...names) => ({ volumes: names.map((name) => ({ name, kind: 'volume' })) });
const sized = (memoryMiB) => ({ total: { cpuMhz: 4000, memoryMiB } });
const mounting = (type, source) => ({ mounts: [{ type, source, target: '/data', isReadOnly: false }] });
const shop = (volumes, web = {}, db = {}) =>
  stack('shop', {
    web: { anchors: { shop: volumes }, ...web },
    db: { anchors: { shop: volumes }, config: volumes[0] && mounting('volume', volumes[0]), ...db },
  });
const where = (cluster, id = 'shop') => cluster.containers(id).map(({ node }) => node);
const stuckOn = (cluster, node) => new Refuges(cluster.world, []).evacuate(cluster.state.node(node)).stuck;

test('a set goes to a node where all of it fits, and other jobs that name its anchor join it', () => {
  const cluster = new SimulatedCluster({ a: sized(100), b: sized(300), c: sized(1000) });
  expect(cluster.plan(shop([])).notes).toEqual([
    'The groups of the anchor "shop" run on b, chosen because it suits them all and has room.',
  ]);
  expect(anchorsIn(cluster.state)).toEqual([]);
  cluster.deploy(shop([]));
  cluster.deploy(stack('backup', { copy: { anchors: { shop: [] } } }, { type: 'batch' }));
  expect([...where(cluster), ...where(cluster, 'backup')]).toEqual(['b', 'b', 'b']);
});

test('a set that fits nowhere starts nothing, says why, and runs once a node has room', () => {
  const cluster = new SimulatedCluster({ a: sized(100), b: sized(100) });
  cluster.deploy(shop(['db']));
  expect(where(cluster)).toEqual([]);
  expect(cluster.diagnosis('shop').summary).toContain('it cannot take all of the anchor "shop": for group "db"');
  cluster.join('c');
  cluster.settle();
  expect(where(cluster)).toEqual(['c', 'c']);
});

test('the node with the volumes is waited for, rather than starting empty elsewhere', () => {
  const cluster = new SimulatedCluster({ a: {}, b: having('db') });
  const job = shop(['db', 'uploads'], {}, { config: undefined });
  expect(cluster.plan(job).notes).toEqual([
    'The groups of the anchor "shop" run on b, chosen because it has their volumes.',
    'They adopt the volume "db", already on b.',
    'On b, the volume "uploads" will start empty.',
  ]);
  cluster.join('a', sized(4000));
  cluster.deploy(shop(['db'], {}, { memoryMiB: 2000 }));
  expect(cluster.images('shop', 'db')).toEqual({});
  expect(cluster.diagnosis('shop').summary).toContain('b has the anchor "shop", but it has 960 MiB of memory free');
  cluster.join('b', sized(4000));
  cluster.settle();
  expect(where(cluster)).toEqual(['b', 'b']);
});

test.each([
  [{ a: having('db'), b: having('db') }, 'the volume "db" is on a and b'],
  [{ a: having('db'), b: having('files') }, 'the volume "db" is on a, and the volume "files" is on b'],
])('volumes on several nodes are named, and nothing starts until one is asked for', (nodes, places) => {
  const cluster = new SimulatedCluster(nodes);
  const job = shop(['db', 'files']);
  expect(cluster.plan(job).notes[0]).toContain(`${places}. Choose it: roost apply -f FILE --node NAME`);
  cluster.deploy(job);
  expect(where(cluster)).toEqual([]);
  expect(cluster.diagnosis('shop').summary).toContain(places);
  cluster.do((transaction) => moveAnchor(transaction, 'default', 'shop', 'b'));
  cluster.settle();
  expect(where(cluster)).toEqual(['b', 'b']);
});

test('a group with anchors on two nodes is told so, and what runs is left alone', () => {
  const cluster = new SimulatedCluster({ a: having('one'), b: having('two') });
  cluster.deploy(stack('app', { x: { anchors: { one: ['one'] } }, y: { anchors: { two: ['two'] } } }));
  cluster.deploy(stack('both', { z: { anchors: { one: ['one'], two: ['two'] } } }));
  expect([where(cluster, 'app'), where(cluster, 'both')]).toEqual([['a', 'b'], []]);
  expect(cluster.diagnosis('both').summary).toContain('the anchor "one" is on a, and the anchor "two" is on b');
});

test('an anchor with volumes stays through an outage, a drain, a release and a purge', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(shop(['db']));
  const [web] = cluster.containers('shop', 'web');
  cluster.disconnect('a');
  cluster.settle();
  expect(cluster.reasons('shop').a).toContain('it waits there with its data');
  cluster.reconnect('a');
  expect(() => cluster.do((transaction) => releaseAllocation(transaction, web.id))).toThrow('the anchor "shop"');
  expect(stuckOn(cluster, 'a').map(({ hasData }) => hasData)).toEqual([true, true]);
  cluster.drain('a', 60_000);
  cluster.wait(30);
  expect(explainDrain(cluster.world, 'a')[0].reason).toContain('its data is here');
  expect(where(cluster)).toEqual(['a', 'a']);
  cluster.wait(40);
  cluster.do((transaction) => stopJob(transaction, keyOf('shop'), { purges: true }));
  cluster.restartServer();
  cluster.deploy(shop(['db']));
  expect(where(cluster)).toEqual([]);
  expect(anchorsIn(cluster.state)).toMatchObject([{ name: 'shop', nodeId: 'a', volumes: ['db'] }]);
});

test('moving an anchor takes its groups along, those with data too', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(shop(['db']));
  cluster.do((transaction) => moveAnchor(transaction, 'default', 'shop', 'b'));
  cluster.settle();
  expect(where(cluster)).toEqual(['b', 'b']);
});

test('without volumes a set moves as one, and only once its new node has the images', () => {
  const cluster = new SimulatedCluster({ a: sized(200), b: sized(100), c: {} });
  cluster.deploy(shop([]));
  expect(stuckOn(cluster, 'a')).toEqual([]);
  cluster.agent('a').stopTicks = 3;
  cluster.agent('c').canPull = false;
  cluster.onTick = () => expect(new Set(where(cluster)).size).toBeLessThan(2);
  cluster.drain('a');
  cluster.wait(30);
  expect(where(cluster)).toEqual(['a', 'a']);
  cluster.agent('c').canPull = true;
  cluster.settle();
  expect([where(cluster), cluster.state.node('a').drain.status]).toEqual([['c', 'c'], 'complete']);
  expect(stuckOn(cluster, 'c')).toHaveLength(2);
  cluster.do((transaction) => stopJob(transaction, keyOf('shop'), { purges: false }));
  expect(anchorsIn(cluster.state)).toEqual([]);
});

test('without volumes a set leaves a lost node, and does not stay there when it returns', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(shop([]));
  cluster.disconnect('a');
  cluster.settle();
  cluster.reconnect('a');
  cluster.settle();
  expect(where(cluster)).toEqual(['b', 'b']);
});

test("changing one group replaces only that one, even when the anchor's volumes and the start order change", () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(shop(['db']));
  const before = { web: cluster.containers('shop', 'web')[0].id, db: cluster.containers('shop', 'db')[0].id };
  cluster.deploy(shop(['db', 'more'], { image: 'web:2' }, { after: { web: 'started' } }));
  expect(cluster.containers('shop', 'db')[0].id).toBe(before.db);
  expect(cluster.containers('shop', 'web')[0].id).not.toBe(before.web);
  expect(cluster.deployment('shop').status).toBe('successful');
});

test.each([[mounting('folder', 'files')], [{ containerName: 'web' }]])('with %j, versions take turns', (config) => {
  const cluster = new SimulatedCluster(['a']);
  const web = (image) => stack('shop', { web: { image, config, maxSurge: { amount: 1, unit: 'count' } } });
  cluster.agent('a').stopTicks = 3;
  cluster.deploy(web('web:1'));
  const seen = cluster.watch('shop');
  cluster.deploy(web('web:2'));
  expect([seen.mostRunning, cluster.images('shop')]).toEqual([1, { a: 'web:2' }]);
});

test('a container name is used once on a node, across jobs', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(stack('shop', { web: { count: 2, config: { containerName: 'web' } } }));
  cluster.deploy(stack('other', { web: { config: { containerName: 'web' } } }));
  expect([where(cluster), where(cluster, 'other')]).toEqual([['a', 'b'], []]);
  expect(cluster.reasons('other').a).toBe('the container name "web" is taken by group "web" of the job default/shop');
});

test.each([
  [{ protocol: 'tcp' }, { protocol: 'udp' }, true],
  [{ protocol: 'tcp' }, { protocol: 'tcp' }, false],
  [{ protocol: 'udp' }, {}, false],
  [{ address: '10.0.0.1' }, { address: '10.0.0.2' }, true],
  [{ address: '10.0.0.1' }, { address: '0.0.0.0' }, false],
  [{ address: '0.0.0.0', protocol: 'tcp' }, { address: '0.0.0.0', protocol: 'udp' }, true],
])('port 53 as %j and as %j share a node: %s', (first, second, shares) => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(systemJob('first', { group: { ports: [{ label: 'dns', static: 53, ...first }] } }));
  cluster.deploy(serviceJob('second', { group: { ports: [{ label: 'dns', static: 53, ...second }] } }));
  const ports = cluster.containers('second').flatMap(({ assignment }) => assignment.ports);
  expect(ports).toEqual(shares ? [{ label: 'dns', hostPort: 53, ...second }] : []);
});
