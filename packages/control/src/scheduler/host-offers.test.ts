import { expect, test } from 'vitest';
import { Refuges } from '../pools/refuges.ts';
import { serviceJob } from '../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../testing/simulated-cluster.ts';
import { explainJob } from './explain.ts';

const offering = (name, isReadOnly = false) => ({ hostVolumes: [{ name, path: '/srv', isReadOnly }] });
const mounting = (volume = {}, isReadOnly = false) => ({
  group: { volumes: [{ name: 'v', source: 'data', isReadOnly: false, ...volume }] },
  task: { volumeMounts: [{ volume: 'v', target: '/data', isReadOnly }] },
});
const onPort = (hostNetwork) => ({ group: { ports: [{ label: 'dns', static: 53, hostNetwork }] } });
const reasons = (cluster, id) => explainJob(cluster.world, keyOf(id), 'left-out').map(({ reason }) => reason);
const allocations = (cluster, node) => cluster.state.allocationsOn(node).filter(({ intent }) => intent === 'run');

test('work goes only where its host volume is, and a read-only one takes no writer', () => {
  const cluster = new SimulatedCluster({ a: {}, b: offering('data', true) });
  cluster.deploy(serviceJob('reader', mounting({}, true)));
  cluster.deploy(serviceJob('writer', mounting()));
  expect(cluster.counts('reader')).toEqual({ b: 1 });
  expect(reasons(cluster, 'writer')).toEqual([
    expect.stringContaining('it has no host volume "data"'),
    expect.stringContaining('"data" is read-only'),
  ]);
  cluster.join('c', offering('data'));
  cluster.settle();
  expect(cluster.counts('writer')).toEqual({ c: 1 });
});

test('with per_alloc each index goes to its own volume, and stays there through an update', () => {
  const cluster = new SimulatedCluster({ a: offering('data[1]'), b: offering('data[0]') });
  for (const [image, count] of [
    ['db:1', 2],
    ['db:2', 2],
    ['db:2', 3],
  ]) {
    cluster.deploy(serviceJob('db', { image, count, ...mounting({ isPerAllocation: true }) }));
    expect(['a', 'b'].map((node) => allocations(cluster, node).map(({ index }) => index))).toEqual([[1], [0]]);
  }
  expect(reasons(cluster, 'db')).toContainEqual(expect.stringContaining('no host volume "data[2]"'));
});

test('a port gets the address of its host network, and clashes only on that address', () => {
  const hostNetworks = [
    { name: 'lan', address: '10.0.0.1' },
    { name: 'same', address: '10.0.0.1' },
    { name: 'vpn', address: '100.64.0.1' },
  ];
  const cluster = new SimulatedCluster({ a: { address: '192.168.1.1', hostNetworks, meta: { net: 'vpn' } } });
  const networks = { own: undefined, lan: 'lan', vpn: '${meta.net}', same: 'same', iot: 'iot' };
  for (const [id, network] of Object.entries(networks)) cluster.deploy(serviceJob(id, onPort(network)));
  expect(
    allocations(cluster, 'a')
      .map(({ ports }) => ports[0].address)
      .sort(),
  ).toEqual(['10.0.0.1', '100.64.0.1', undefined]);
  expect(reasons(cluster, 'same')).toEqual([expect.stringContaining('its port 53 on 10.0.0.1 is taken')]);
  expect(reasons(cluster, 'iot')).toEqual([expect.stringContaining('it has no host network "iot"')]);
});

test("a pool's drain counts work as stuck until another node has its host volume", () => {
  const cluster = new SimulatedCluster({ a: offering('data'), b: {} });
  cluster.deploy(serviceJob('db', mounting()));
  const stuck = () => new Refuges(cluster.world, []).evacuate(cluster.state.node('a')).stuck.length;
  expect(stuck()).toBe(1);
  cluster.join('c', offering('data'));
  expect(stuck()).toBe(0);
});

test('tags change in place, and a template replaces the allocation', () => {
  const cluster = new SimulatedCluster(['a']);
  const idWith = (tag, text) => {
    const services = [{ name: 'web', port: '', addressMode: 'auto', checks: [], tags: [tag], meta: { tag } }];
    cluster.deploy(serviceJob('web', { task: { services, templates: [{ text, destination: 'a' }] } }));
    return allocations(cluster, 'a')[0].id;
  };
  const first = idWith('a', 'one');
  expect(idWith('b', 'one')).toBe(first);
  expect(idWith('b', 'two')).not.toBe(first);
});
