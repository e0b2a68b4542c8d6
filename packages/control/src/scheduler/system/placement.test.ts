import { expect, test } from 'vitest';
import { fail, retry } from '../../commands/deployments.ts';
import { cancelDrain } from '../../commands/drains.ts';
import { stopJob } from '../../commands/jobs.ts';
import { setNodeEligibility } from '../../commands/nodes.ts';
import { groupOf, serviceJob, systemJob } from '../../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../../testing/simulated-cluster.ts';

const rackIs = (value) => [{ attribute: '${meta.rack}', operator: '=', value }];
const onlyOn = (value) => [{ attribute: '${node.unique.name}', operator: '=', value }];
const dnsPort = { ports: [{ label: 'dns', static: 53 }] };
const dockerDown = {
  drivers: { docker: { isDetected: true, isHealthy: false, description: 'no answer' } },
  attributes: {},
};

test('every node that is left out has its reason', () => {
  const meta = { rack: 'r1' };
  const cluster = new SimulatedCluster({
    fits: { meta },
    far: { meta, datacenter: 'east' },
    pooled: { meta, pool: 'gpu' },
    racked: { meta: { rack: 'r2' } },
    engineless: { meta, ...dockerDown },
    small: { meta, reserved: { cpuMhz: 0, memoryMiB: 1000 } },
    slow: { meta, total: { cpuMhz: 50, memoryMiB: 1024 } },
    resolved: { meta, reservedPorts: [53] },
  });
  const { shortfalls } = cluster.deploy(
    systemJob('dns', { group: dnsPort, job: { datacenters: ['d*1'], constraints: rackIs('r1') } }),
  );
  expect(cluster.images('dns')).toEqual({ fits: 'app:1' });
  expect(cluster.reasons('dns')).toEqual({
    far: 'it is in the datacenter "east", and the job asks for d*1',
    pooled: 'it is in the pool "gpu", and the job asks for "default"',
    racked: 'it fails the constraint ${meta.rack} = r1 (its value is "r2")',
    engineless: 'its docker driver is unhealthy: no answer',
    small: 'it has 24 MiB of memory free, and the group needs 64',
    slow: 'it has 50 MHz of CPU free, and the group needs 100',
    resolved: 'its agent reserves port 53',
  });
  expect(shortfalls).toMatchObject([{ unplaced: 3, nodesEvaluated: 8 }]);
});

test("host paths need the agent's consent", () => {
  const cluster = new SimulatedCluster({ willing: { consents: ['host_paths'] }, wary: {} });
  cluster.deploy(systemJob('dns', { task: { config: { driver: 'docker', image: 'app:1', volumes: ['/etc:/host'] } } }));
  expect(Object.keys(cluster.images('dns'))).toEqual(['willing']);
  expect(cluster.reasons('dns').wary).toMatch(/--allow host_paths/);
});

test('a job is placed as soon as the port that it needs is free, the higher priority first', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(systemJob('old', { group: dnsPort }));
  cluster.deploy(systemJob('low', { group: dnsPort }));
  cluster.deploy(systemJob('high', { group: dnsPort, job: { priority: 90 } }));
  expect(cluster.reasons('high').a).toBe('its port 53 is taken by group "main" of the job default/old');
  cluster.do((transaction) => stopJob(transaction, keyOf('old'), { purges: false }));
  cluster.settle();
  expect([cluster.images('high'), cluster.images('low')]).toEqual([{ a: 'app:1' }, {}]);
});

test("replacements on a full node take over their predecessors' memory and ports", () => {
  const ports = [...dnsPort.ports, { label: 'web' }];
  const job = (image) =>
    systemJob('dns', {
      job: {
        groups: [groupOf('x', { image, memoryMiB: 512, group: { ports } }), groupOf('y', { image, memoryMiB: 512 })],
      },
    });
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(job('app:1'));
  const before = cluster.containers('dns', 'x')[0].assignment.ports;
  expect(cluster.deploy(job('app:2')).shortfalls).toEqual([]);
  expect(cluster.containers('dns').map(({ image }) => image)).toEqual(['app:2', 'app:2']);
  expect(cluster.containers('dns', 'x')[0].assignment.ports).toEqual(before);
});

test('dynamic ports are never given twice, and run out in words', () => {
  const cluster = new SimulatedCluster({ a: { dynamicPorts: { min: 100, max: 103 }, reservedPorts: [101] } });
  for (const id of ['p', 'q', 'r', 's']) cluster.deploy(systemJob(id, { group: { ports: [{ label: 'web' }] } }));
  expect(
    cluster
      .agent('a')
      .running()
      .map(({ assignment }) => assignment.ports[0].hostPort)
      .sort(),
  ).toEqual([100, 102, 103]);
  expect(cluster.reasons('s').a).toMatch(/too few dynamic ports/);
});

test('a node too small for the new version keeps the old one, and says so', () => {
  const cluster = new SimulatedCluster({ big: {}, small: { total: { cpuMhz: 1000, memoryMiB: 100 } } });
  cluster.deploy(systemJob('dns'));
  cluster.deploy(systemJob('dns', { image: 'app:2', memoryMiB: 200 }));
  expect(cluster.images('dns')).toEqual({ big: 'app:2', small: 'app:1' });
  expect(cluster.reasons('dns').small).toMatch(/version 0 still runs there/);
});

test('a narrower constraint stops the nodes that it leaves out, but a typo that leaves out all stops none', () => {
  const cluster = new SimulatedCluster({ a: { meta: { rack: 'r1' } }, b: {} });
  cluster.deploy(systemJob('dns'));
  cluster.deploy(systemJob('dns', { job: { constraints: rackIs('typo') } }));
  expect(Object.keys(cluster.images('dns'))).toEqual(['a', 'b']);
  expect(cluster.diagnosis('dns').summary).toMatch(/has no node to run on/);
  cluster.deploy(systemJob('dns', { job: { constraints: rackIs('r1') } }));
  expect(Object.keys(cluster.images('dns'))).toEqual(['a']);
});

test('a node whose meta changes gains and loses the job', () => {
  const cluster = new SimulatedCluster({ a: { meta: { rack: 'r1' } }, b: {} });
  cluster.deploy(systemJob('dns', { job: { constraints: rackIs('r1') } }));
  cluster.join('a');
  cluster.join('b', { meta: { rack: 'r1' } });
  cluster.settle();
  expect(Object.keys(cluster.images('dns'))).toEqual(['b']);
});

test('an engine that is down evicts nothing, though its attributes are gone', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(
    systemJob('dns', { job: { constraints: [{ attribute: '${attr.kernel.name}', operator: 'is_set', value: '' }] } }),
  );
  const before = cluster.ids('dns');
  cluster.join('a', dockerDown);
  cluster.settle();
  expect(cluster.ids('dns')).toEqual(before);
});

test('when the only node that fits is down, status blames that and not the others', () => {
  const cluster = new SimulatedCluster({ a: {}, b: {}, edge: { datacenter: 'edge' } });
  cluster.disconnect('edge');
  cluster.disconnect('b');
  cluster.run(systemJob('dns', { job: { datacenters: ['edge'] } }));
  expect(cluster.diagnosis('dns').summary).toMatch(/For 1 node, it is down/);
  expect(cluster.reasons('dns').b).toMatch(/in the datacenter "dc1"/);
});

test('an ineligible node keeps what it has, and catches up once it is eligible again', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(systemJob('dns'));
  cluster.do((transaction) => setNodeEligibility(transaction, 'a', false));
  cluster.deploy(systemJob('dns', { image: 'app:2' }));
  expect(cluster.images('dns')).toEqual({ a: 'app:1', b: 'app:2' });
  cluster.do((transaction) => setNodeEligibility(transaction, 'a', true));
  cluster.settle();
  expect(cluster.images('dns').a).toBe('app:2');
});

test('one of several groups becomes feasible in mid-deployment, and keeps its place in it', () => {
  const groups = [
    groupOf('all', { minHealthyTimeMs: 10_000 }),
    groupOf('racked', { group: { constraints: rackIs('r1') } }),
  ];
  const cluster = new SimulatedCluster(['a']);
  cluster.run(systemJob('dns', { job: { groups } }));
  cluster.wait(3);
  cluster.join('a', { meta: { rack: 'r1' } });
  cluster.settle();
  expect(cluster.deployment('dns')).toMatchObject({ status: 'successful', groups: [{ healthy: 1 }, { healthy: 1 }] });
});

test('a renamed group takes over the port, and one with a bad image stops nothing', () => {
  const job = (name, options) => systemJob('dns', { job: { groups: [groupOf(name, options)] } });
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(job('first', { group: dnsPort }));
  cluster.deploy(job('second', { image: 'missing' }));
  expect(cluster.images('dns', 'first')).toEqual({ a: 'app:1' });
  cluster.deploy(job('third', { image: 'app:3', group: dnsPort }));
  expect(cluster.containers('dns').map(({ image }) => image)).toEqual(['app:3']);
});

test('distinct_property allows so many for each value, and passes a freed place on', () => {
  const rack = (name) => ({ meta: { rack: name } });
  const cluster = new SimulatedCluster({ a: rack('r1'), b: rack('r1'), c: rack('r2'), d: {} });
  cluster.deploy(
    systemJob('dns', {
      group: { constraints: [{ attribute: '${meta.rack}', operator: 'distinct_property', value: '' }] },
    }),
  );
  expect(Object.keys(cluster.images('dns'))).toEqual(['a', 'c']);
  cluster.join('a', rack('r3'));
  cluster.settle();
  expect(Object.keys(cluster.images('dns'))).toEqual(['a', 'b', 'c']);
});

test('distinct_hosts on the job keeps its groups apart', () => {
  const groups = [groupOf('racked', { group: { constraints: rackIs('r1') } }), groupOf('rest')];
  const cluster = new SimulatedCluster({ a: { meta: { rack: 'r1' } }, b: {} });
  cluster.deploy(
    systemJob('dns', { job: { groups, constraints: [{ attribute: '', operator: 'distinct_hosts', value: 'true' }] } }),
  );
  expect(cluster.containers('dns').map(({ node, assignment }) => `${node} ${assignment.group.name}`)).toEqual([
    'a racked',
    'b rest',
  ]);
});

test('a node keeps its turn while a drain has yet to stop its new allocation', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(serviceJob('web', { job: { constraints: onlyOn('a') } }));
  cluster.join('b');
  cluster.deploy(systemJob('dns', { image: 'dns:1' }));
  cluster.run(systemJob('dns', { image: 'dns:sick' }));
  cluster.until(() => cluster.images('dns').a === 'dns:sick');
  cluster.drain('a');
  cluster.settle();
  expect(cluster.images('dns')).toEqual({ a: 'dns:sick', b: 'dns:1' });
});

test('a failed version does not spread when its only canary has been drained and none is stable', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.run(systemJob('dns', { image: 'dns:sick' }));
  cluster.until(() => cluster.images('dns').a);
  cluster.deploy(systemJob('dns', { image: 'dns:2', canary: 30 }));
  cluster.drain('a');
  cluster.settle();
  cluster.do((transaction) => fail(transaction, cluster.deployment('dns').id));
  cluster.join('b');
  cluster.join('c');
  cluster.settle();
  expect(cluster.images('dns')).toEqual({});
});

test('a canary that dies after another node has taken its place comes back at the stable version', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(serviceJob('web', { job: { constraints: onlyOn('a') } }));
  cluster.join('b');
  cluster.deploy(systemJob('dns', { image: 'dns:1' }));
  cluster.deploy(systemJob('dns', { image: 'dns:2', canary: 30 }));
  cluster.drain('a');
  cluster.settle();
  cluster.agent('a').crash('dns');
  cluster.settle();
  cluster.do((transaction) => cancelDrain(transaction, 'a', { marksEligible: true }));
  cluster.settle();
  expect(cluster.images('dns')).toEqual({ a: 'dns:1', b: 'dns:2' });
});

test('a node that is between two tries of a failed version has the first turn of the next', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(systemJob('dns', { image: 'dns:1' }));
  cluster.run(systemJob('dns', { image: 'dns:crash' }));
  cluster.until(() => cluster.deployment('dns').status === 'failed');
  // The next try is still being prepared when the new version comes.
  cluster.agent('a').isConnected = false;
  cluster.until(() => cluster.state.allocationsOn('a').some(({ attempt }) => attempt > 0));
  cluster.agent('a').isConnected = true;
  cluster.deploy(systemJob('dns', { image: 'dns:sick' }));
  expect(cluster.images('dns')).toEqual({ a: 'dns:sick', b: 'dns:1' });
});

test('a node whose revert had yet to start has the first turn of the next version', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(systemJob('dns', { image: 'dns:1' }));
  cluster.run(systemJob('dns', { image: 'dns:crash', canary: 30, autoRevert: true }));
  cluster.until(() => cluster.state.allocationsOn('a').some(({ jobVersion }) => jobVersion === 2));
  cluster.deploy(systemJob('dns', { image: 'dns:sick' }));
  expect(cluster.images('dns')).toEqual({ a: 'dns:sick', b: 'dns:1' });
});

test('a node that a failed deployment has left empty has the first turn of its retry', () => {
  const cluster = new SimulatedCluster(['a', 'b']);
  cluster.deploy(systemJob('dns', { image: 'dns:1' }));
  cluster.run(systemJob('dns', { image: 'dns:crash' }));
  cluster.until(() => cluster.deployment('dns').status === 'failed');
  cluster.do((transaction) => retry(transaction, cluster.deployment('dns').id));
  cluster.wait(30);
  expect([cluster.deployment('dns').status, cluster.images('dns').b]).toEqual(['failed', 'dns:1']);
});

test.each([
  ['becomes a canary', 1024, { a: 'dns:2', b: 'dns:2' }],
  ['is not waited for if the new version does not fit', 100, { a: 'dns:2' }],
])('a node whose pull of an earlier version hangs %s', (_, memoryMiB, images) => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(systemJob('dns', { image: 'dns:1', maxParallel: 0 }));
  cluster.join('b', { total: { cpuMhz: 4000, memoryMiB } });
  cluster.agent('b').stalledIds.add(cluster.state.allocationsOn('b')[0].id);
  cluster.deploy(systemJob('dns', { image: 'dns:2', memoryMiB: 200, canary: 100, autoPromote: true }));
  expect([cluster.deployment('dns').status, cluster.images('dns')]).toEqual(['successful', images]);
});
