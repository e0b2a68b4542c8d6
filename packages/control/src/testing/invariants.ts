import assert from 'node:assert/strict';
import type { Assignment } from '@roost/shared/allocation';
import { isSystem, type Task } from '@roost/shared/job';
import { isSameData } from '@roost/shared/same-data';
import { compareText } from '@roost/shared/text-order';
import type { Context } from '../rollout/decision.ts';
import { reconcileJob } from '../rollout/reconcile.ts';
import type { Target } from '../rollout/target.ts';
import { containerNamesOf, hasExclusiveVolume, volumesWrittenBy } from '../scheduler/data.ts';
import { activeTargets } from '../scheduler/explain.ts';
import { Census } from '../scheduler/service/census.ts';
import { Prospects } from '../scheduler/service/prospects.ts';
import type { Applied } from '../state/changes.ts';
import { awaitsPromotion, isActive, isLive } from '../state/lifecycle.ts';
import type { Allocation } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { World } from '../world.ts';
import { imageOf } from './simulated-agent.ts';

/** What a server that had just loaded this state would have. */
export function reload(state: State): World {
  return World.from({ index: state.index, entries: state.entries() });
}

export function checkTransaction(world: World, changes: readonly Applied[]) {
  for (const change of changes) {
    if (change.table === 'deployments' && change.before && change.value) {
      assert(isActive(change.before), 'a deployment that has ended never changes');
    }
    if (change.table === 'allocations' && change.value && !change.before) checkPlacement(world, change.value);
  }
}

export function checkNothingLeftToDo(state: State, context: Context) {
  const fresh = reload(state);
  for (const jobKey of state.table('jobs').keys()) {
    assert.deepEqual(reconcileJob(fresh, jobKey, 'all', context).changes, [], 'reconciling again changes nothing');
  }
}

/** What has been kept up to date piece by piece is what a look at the whole state gives. */
export function checkCensuses(world: World) {
  const { state } = world;
  const viewOf = (census: Census, target: Target) => {
    const { instances, counted, astir, countedAstir, resting, stopping } = census;
    const sites = census.prospects.of(target);
    const prospects = sites.all.map((site) => [
      site.node,
      site.isSuitable,
      site.own,
      site.kin,
      sites.freeOn(site, site.own),
    ]);
    const lists = {
      instances,
      counted,
      astir,
      countedAstir,
      stopping: stopping.toSorted((a, b) => compareText(a.id, b.id)),
    };
    return {
      ...lists,
      seats: Object.fromEntries(resting.seats),
      standing: census.standing(),
      wants: census.dependsOnRoom(),
      prospects,
    };
  };
  for (const target of [...state.table('jobs').keys()].flatMap((jobKey) => activeTargets(world, jobKey))) {
    if (isSystem(target.version.job.type)) continue;
    const fresh = new Census(state, target, new Prospects(state));
    assert(isSameData(viewOf(world.census(target), target), viewOf(fresh, target)), 'a census keeps up');
  }
}

export function checkHost(agent: { running(): readonly { readonly assignment: Assignment }[] }, memoryMiB: number) {
  const running = agent.running().map(({ assignment }) => assignment);
  const groups = running.filter(({ job }) => job.type === 'system').map(({ job, group }) => `${job.id}/${group.name}`);
  assert.equal(new Set(groups).size, groups.length, 'no node runs two allocations of one system group');
  const writers = running.filter(({ group }) => hasExclusiveVolume(group));
  const volumeOf = ({ job, group }: Assignment) => `${job.id} ${volumesWrittenBy(group.tasks[0] as Task)}`;
  const versions = new Set(writers.map((assignment) => `${volumeOf(assignment)} ${imageOf(assignment)}`));
  const names = running.flatMap(({ group }) => containerNamesOf(group) ?? []);
  assert.equal(new Set(names).size, names.length, 'no container name is used twice');
  assert.equal(versions.size, new Set(writers.map(volumeOf)).size, 'two versions never write to one volume');
  const ports = running.flatMap((assignment) =>
    assignment.ports.flatMap(({ address, hostPort, protocol }) =>
      (protocol ? [protocol] : ['tcp', 'udp']).map((each) => `${address}:${hostPort}/${each}`),
    ),
  );
  assert.equal(new Set(ports).size, ports.length, 'no port is given twice');
  const used = running.flatMap(({ group }) => group.tasks).reduce((sum, task) => sum + task.resources.memoryMiB, 0);
  assert(used <= memoryMiB, 'no node exceeds its memory');
}

function checkPlacement(world: World, placed: Allocation) {
  // The same transaction may have withdrawn it, as its node began to drain or its deployment failed.
  if (!isLive(placed)) return;
  const { state } = world;
  const target = activeTargets(world, placed.jobKey).find(({ group }) => group.name === placed.group);
  if (!target?.deployment || !target.progress || target.version.job.type !== 'system') return;
  const peers = [...state.allocationsOf(placed.jobKey)].filter(
    (each) => each.group === placed.group && isLive(each) && state.node(each.nodeId)?.status === 'ready',
  );
  const members = peers.filter((each) => each.deploymentId === target.deployment?.id);
  const previous = state.table('allocations').get(placed.previousId ?? '');
  if (previous && isLive(previous)) {
    const replacing = members.filter((each) => each.holdsTurn && each.health === 'pending');
    assert(placed.holdsTurn && replacing.length <= target.group.update.maxParallel, 'max_parallel holds');
  }
  if (placed.deploymentId !== target.deployment.id) return;
  if (awaitsPromotion(target.progress) && isActive(target.deployment)) {
    assert(
      placed.role === 'canary' || previous?.jobVersion === placed.jobVersion,
      'an unpromoted version runs on canaries only',
    );
  }
  if (target.deployment.status === 'failed')
    assert(!previous || !isLive(previous), 'nothing moves to a failed version');
}
