import { contentOf, requirePool } from '@roost/control/pools/lookup';
import { hashOn } from '@roost/control/pools/member';
import { standingOf } from '@roost/control/pools/status';
import { diagnoseJob } from '@roost/control/scheduler/diagnose';
import { activeTargets } from '@roost/control/scheduler/explain';
import { isActive, isLive, isOccupying } from '@roost/control/state/lifecycle';
import type { Allocation, JobHead } from '@roost/control/state/records';
import { behaviourOf, imageIn } from '../machines/engine.ts';
import type { Simulation } from '../simulation.ts';
import type { Violation } from '../trace.ts';
import { imageOf } from './rollouts.ts';

/** What must come true by itself once the faults have stopped. */
export function* unrest(simulation: Simulation): Iterable<Violation> {
  const { world, server } = simulation;
  const { state } = world;
  yield* disagreements(simulation);
  for (const jobKey of state.table('jobs').keys()) {
    const [deployment] = state.deploymentsOf(jobKey);
    if (!deployment || !isActive(deployment)) continue;
    const diagnosis = diagnoseJob(world, jobKey);
    if (!diagnosis?.needsOperator)
      yield {
        invariant: 'a deployment ends, or says that it waits for an operator',
        detail: `${jobKey}: ${diagnosis?.summary}`,
      };
  }
  const { nodes, notes } = standingOf(world, requirePool(state, 'default'), [], server.nowMs());
  for (const { node, state: standing, reason } of nodes) {
    if (standing === 'updating' || (standing === 'waiting' && !reason && notes.length === 0))
      yield {
        invariant: 'a pool finishes, or says what it waits for',
        detail: `${node.name} is ${standing}: ${reason}`,
      };
  }
}

function* jobShortfalls(simulation: Simulation): Iterable<Violation> {
  yield* disagreements(simulation);
  for (const head of simulation.world.state.table('jobs').values()) {
    const detail = whyNotWhole(simulation, head);
    if (!detail) continue;
    const summary = diagnoseJob(simulation.world, head.key)?.summary ?? 'the server sees nothing amiss';
    yield { invariant: 'a good version ends up running in full', detail: `${head.key}: ${detail}; ${summary}` };
  }
}

/** What must come true once an operator has also put the jobs and the pool right. */
export function* shortfalls(simulation: Simulation): Iterable<Violation> {
  const { world, hosts, server } = simulation;
  const { nodes } = standingOf(world, requirePool(world.state, 'default'), [], server.nowMs());
  for (const { node, state, reason } of nodes) {
    const wanted = contentOf(world.state, hashOn(node))?.files[0]?.contentBase64;
    const found = hosts.get(node.name)?.files.get(`/${node.name}/root/etc/motd`);
    if (node.drain?.status === 'draining') yield { invariant: 'a drain can be ended', detail: node.name };
    if (state !== 'updated')
      yield { invariant: 'a good config ends up on every host', detail: `${node.name} is ${state}: ${reason}` };
    else if (found !== (wanted && atob(wanted)))
      yield { invariant: 'a host has the files that its record says', detail: `${node.name} has ${found}` };
  }
  yield* jobShortfalls(simulation);
}

function* disagreements({ world: { state }, hosts, server }: Simulation): Iterable<Violation> {
  if (server.cluster?.state.index !== state.index)
    yield { invariant: 'the server comes back, and stores what it holds', detail: `the disk is at ${state.index}` };
  for (const { name, nodeId, engine, program } of hosts.values()) {
    if (!program.isAlive || state.node(nodeId)?.status !== 'ready')
      yield { invariant: 'every node comes back', detail: name };
    const real = engine.running().map(({ ref }) => ref.allocationId);
    const occupying = state.allocationsOn(nodeId).filter(isOccupying);
    const recorded = occupying.filter(({ report }) => report.tasks[0]?.state === 'running').map(({ id }) => id);
    if (real.sort().join() !== recorded.sort().join())
      yield {
        invariant: 'the records come to agree with what runs',
        detail: `${name} runs [${real}], not [${recorded}]`,
      };
    const lingering = occupying.find((each) => !isLive(each));
    if (lingering) yield { invariant: 'what is told to stop stops', detail: `${lingering.id} on ${name}` };
  }
}

function whyNotWhole({ world, hosts }: Simulation, { key, isStopped }: JobHead): string | undefined {
  const [deployment] = world.state.deploymentsOf(key);
  if (deployment && isActive(deployment)) return `its deployment is ${deployment.status}`;
  const running = [...hosts.values()]
    .flatMap(({ engine }) => engine.running())
    .filter(({ launch: { owner } }) => `${owner.namespace}/${owner.jobId}` === key);
  if (isStopped && running.length > 0) return 'it is stopped, and still runs';
  const allocations = [...world.state.allocationsOf(key)];
  for (const { version, group } of activeTargets(world, key)) {
    if (behaviourOf(imageOf(group)) !== 'good') return `${imageOf(group)} cannot last`;
    const images = running
      .filter(({ launch }) => launch.owner.group === group.name)
      .map(({ launch }) => imageIn(launch));
    const wanted = { system: hosts.size, service: group.count, batch: 0, sysbatch: 0 }[version.job.type];
    if (images.length !== wanted || images.some((image) => image !== imageOf(group)))
      return `[${images}] run in place of ${wanted} of ${imageOf(group)}`;
    const own = allocations.filter((each) => each.group === group.name);
    if (own.some((each) => isLive(each) && !each.report.isPassing)) return 'an allocation is not passing';
    const isOfImage = ({ jobVersion }: Allocation): boolean =>
      world.state.version(key, jobVersion)?.job.groups.some((each) => imageOf(each) === imageOf(group)) === true;
    const completed = own.filter((each) => each.report.phase === 'complete' && isOfImage(each));
    const done = new Set(completed.map(({ index }) => index));
    if (version.job.type === 'batch' && done.size < group.count) return `${done.size} of ${group.count} have completed`;
  }
  return undefined;
}
