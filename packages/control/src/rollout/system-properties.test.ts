import { RoostError } from '@roost/shared/errors';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fail, retry, setPaused } from '../commands/deployments.ts';
import { revertJob, stopJob } from '../commands/jobs.ts';
import { setNodeEligibility } from '../commands/nodes.ts';
import { groupOf, systemJob } from '../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../testing/simulated-cluster.ts';

const nodes = ['a', 'b', 'c', 'd', 'e'];
const group = fc.record({
  image: fc.constantFrom('app:1', 'app:2', 'app:latest', 'missing', 'crash', 'sick'),
  canary: fc.constantFrom(0, 30, 60, 100),
  maxParallel: fc.constantFrom(1, 1, 2, 0),
  autoPromote: fc.boolean(),
  autoRevert: fc.boolean(),
  newNodes: fc.constantFrom('wait', 'stable'),
  memoryMiB: fc.constantFrom(64, 64, 600),
  group: fc.constantFrom(
    {},
    {},
    { ports: [{ label: 'x', static: 53 }] },
    { constraints: [{ attribute: '${node.unique.name}', operator: '<', value: 'c' }] },
  ),
});
const kinds = [
  'run',
  'run',
  'run',
  'plan',
  'promote',
  'promote',
  'pause',
  'resume',
  'fail',
  'retry',
  'revert',
  'stop',
  'purge',
];
const faults = ['join', 'down', 'down', 'up', 'up', 'crash', 'checks', 'pulls', 'eligibility', 'restart'];
const event = fc.record({
  kind: fc.constantFrom(...kinds, ...faults),
  node: fc.constantFrom(...nodes),
  groups: fc.array(group, { minLength: 1, maxLength: 2 }),
  seconds: fc.constantFrom(0, 1, 2, 3, 8, 30),
});

function play(cluster, { kind, node, groups }) {
  const job = systemJob('app', { job: { groups: groups.map((options, index) => groupOf(`g${index}`, options)) } });
  const id = cluster.state.deploymentsOf(keyOf('app'))[0]?.id ?? '';
  const agent = cluster.agent(node);
  if (kind === 'run') cluster.run(job);
  else if (kind === 'plan') cluster.plan(job);
  else if (kind === 'promote' && id) cluster.promote('app');
  else if (kind === 'pause' || kind === 'resume') cluster.do((tx) => setPaused(tx, id, kind === 'pause'));
  else if (kind === 'fail') cluster.do((tx) => fail(tx, id));
  else if (kind === 'retry') cluster.do((tx) => retry(tx, id));
  else if (kind === 'revert') cluster.do((tx) => revertJob(tx, keyOf('app'), 0));
  else if (kind === 'stop' || kind === 'purge')
    cluster.do((tx) => stopJob(tx, keyOf('app'), { purges: kind === 'purge' }));
  else if (kind === 'restart') cluster.restartServer();
  else if (!agent) cluster.join(node);
  else if (kind === 'down') cluster.disconnect(node);
  else if (kind === 'up') cluster.reconnect(node);
  else if (kind === 'crash') agent.crash('app');
  else if (kind === 'checks') agent.isFailingChecks = !agent.isFailingChecks;
  else if (kind === 'pulls') agent.canPull = !agent.canPull;
  else if (kind === 'eligibility')
    cluster.do((tx) => setNodeEligibility(tx, node, !cluster.state.node(node).isEligible));
}

function endFaults(cluster) {
  for (const [name, agent] of cluster.agents) {
    Object.assign(agent, { canPull: true, isFailingChecks: false });
    cluster.reconnect(name);
    cluster.do((transaction) => setNodeEligibility(transaction, name, true));
  }
}

test('whatever happens the invariants hold, every deployment ends or asks for help, and a good version gets everywhere', () => {
  const property = fc.property(fc.array(event, { maxLength: 25, size: 'max' }), (events) => {
    const cluster = new SimulatedCluster(nodes.slice(0, 3));
    cluster.deploy(systemJob('app', { job: { groups: [groupOf('g0')] } }));
    for (const each of events) {
      try {
        play(cluster, each);
      } catch (error) {
        if (!(error instanceof RoostError)) throw error;
      }
      cluster.diagnosis('app');
      cluster.wait(each.seconds);
    }
    endFaults(cluster);
    cluster.until(
      () =>
        cluster.state.deploymentsOf(keyOf('app'))[0]?.status !== 'running' || cluster.diagnosis('app').needsOperator,
    );

    cluster.wait(2);
    cluster.deploy(systemJob('app', { job: { groups: [groupOf('g0', { image: 'final' })] } }));
    expect(cluster.containers('app').map(({ image }) => image)).toEqual([...cluster.agents].map(() => 'final'));
    expect(cluster.deployment('app').status).toBe('successful');
  });
  fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 100) });
});
