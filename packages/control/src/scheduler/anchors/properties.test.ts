import { RoostError } from '@roost/shared/errors';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { retry, setPaused } from '../../commands/deployments.ts';
import { cancelDrain } from '../../commands/drains.ts';
import { stopJob } from '../../commands/jobs.ts';
import { keyOf, SimulatedCluster } from '../../testing/simulated-cluster.ts';
import { stack } from '../../testing/stacks.ts';
import { anchorsIn } from './commands.ts';

const settings = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 30) };
const nodes = ['a', 'b', 'c'];
const good = { web: 'web', migrate: 'task', db: 'db', count: 1, update: {} };

/** Two jobs whose groups are tied together through two anchors. */
function jobOf(id, volumes, { web, migrate, db, count, update }) {
  const common = { progressDeadlineMs: 40_000, ...update };
  if (id === 'side') return stack(id, { side: { ...common, image: web, anchors: { cache: [] } } });
  const anchors = { app: volumes };
  const config = { mounts: volumes.map((source) => ({ type: 'volume', source, target: '/data', isReadOnly: false })) };
  return stack(id, {
    web: { ...common, image: web, count, anchors: { ...anchors, cache: [] }, after: { migrate: 'completed' } },
    migrate: { ...common, image: migrate, anchors, after: { db: 'healthy' }, group: { mayComplete: true } },
    db: { ...common, image: db, anchors, config },
  });
}

const image = (name) => fc.constantFrom(name, name, `${name}:2`, `${name}:3`, 'crash', 'missing', 'sick');
const update = fc.constantFrom(
  {},
  { autoRevert: true },
  { maxParallel: 0 },
  { canary: 1, autoPromote: true },
  { canary: 2, autoPromote: true },
  { maxSurge: { amount: 1, unit: 'count' } },
);
const shape = fc.record({ web: image('web'), migrate: image('task'), db: image('db'), count: fc.nat(2), update });
const actions = {
  run: (cluster, { job }) => cluster.run(job),
  plan: (cluster, { job }) => cluster.plan(job),
  stop: (cluster, { id }) => cluster.do((tx) => stopJob(tx, keyOf(id), { purges: false })),
  pause: (cluster, { id }) => cluster.do((tx) => setPaused(tx, cluster.deployment(id).id, true)),
  retry: (cluster, { id }) => cluster.do((tx) => retry(tx, cluster.deployment(id).id)),
  restart: (cluster) => cluster.restartServer(),
  link: (cluster, { node }) => (cluster.agent(node).isConnected ? cluster.disconnect(node) : cluster.reconnect(node)),
  drain: (cluster, { node }) => cluster.drain(node, 20_000),
  undrain: (cluster, { node }) => cluster.do((tx) => cancelDrain(tx, node, { marksEligible: true })),
  crash: (cluster, { node, id }) => cluster.agent(node).crash(id),
};

/** A node may return with containers that were told to stop before it did. They need a moment to exit. */
function expectTogether(cluster) {
  const isLeftOver = ({ intent, endedAtMs, nodeId }) =>
    intent === 'stop' && endedAtMs <= cluster.state.node(nodeId).statusSinceMs;
  const running = [...cluster.containers('app'), ...cluster.containers('side')].filter(
    ({ node, id }) => cluster.agent(node).isConnected && !isLeftOver(cluster.state.table('allocations').get(id)),
  );
  for (const anchor of ['app', 'cache']) {
    const tied = running.filter(({ assignment }) => assignment.group.anchors.some(({ name }) => name === anchor));
    expect(new Set(tied.map(({ node }) => node)).size).toBeLessThan(2);
  }
}

test('anchored groups never run on two nodes that are up, data never moves, and every rollout ends', () => {
  const event = fc.record({
    kind: fc.constantFrom(...Object.keys(actions), 'run', 'run', 'link', 'drain'),
    id: fc.constantFrom('app', 'app', 'side'),
    node: fc.constantFrom('a', ...nodes),
    shape,
    seconds: fc.constantFrom(0, 1, 2, 4, 9, 30),
  });
  const history = fc.array(event, { maxLength: 14, size: 'max' });
  const property = fc.property(fc.constantFrom([], [], ['data']), history, (volumes, events) => {
    const cluster = new SimulatedCluster(nodes);
    for (const agent of cluster.agents.values()) agent.stopTicks = 2;
    for (const id of ['app', 'side']) cluster.deploy(jobOf(id, volumes, good));
    cluster.onTick = () => {
      expectTogether(cluster);
      if (volumes.length > 0) expect(anchorsIn(cluster.state).find(({ name }) => name === 'app').nodeId).toBe('a');
    };
    for (const each of events) {
      try {
        actions[each.kind](cluster, { ...each, job: jobOf(each.id, volumes, each.shape) });
      } catch (error) {
        if (!(error instanceof RoostError)) throw error;
      }
      cluster.diagnosis(each.id);
      cluster.wait(each.seconds);
    }
    for (const node of nodes) {
      cluster.reconnect(node);
      actions.undrain(cluster, { node });
    }
    cluster.until(() => ['app', 'side'].every((id) => cluster.deployment(id).status !== 'running'));
    const final = { ...good, web: 'web:final', migrate: 'task:final', db: 'db:final' };
    for (const id of ['app', 'side']) cluster.run(jobOf(id, volumes, final));
    cluster.settle();
    const images = ['app', 'side'].flatMap((id) => cluster.containers(id).map((container) => container.image));
    expect(images.sort()).toEqual(['db:final', 'web:final', 'web:final']);
    expect(['app', 'side'].map((id) => cluster.deployment(id).status)).toEqual(['successful', 'successful']);
  });
  fc.assert(property, settings);
});
