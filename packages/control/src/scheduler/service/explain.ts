import { isBatch } from '@roost/shared/job';
import { formatTime, shortId } from '@roost/shared/words';
import type { Outlook } from '../../rollout/decision.ts';
import { isOnTarget, type Target } from '../../rollout/target.ts';
import type { Allocation, Node, Obstacle } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { anchorObstacles, anchorsHolding, moveCommand } from '../anchors/explain.ts';
import { isAnchored } from '../anchors/members.ts';
import { hasVolumePerAllocation, missingOfferOn } from '../host-offers.ts';
import { describeTrouble, type Placement, placementOn, stateOfRunning, type Verdict, whyHeld } from '../placement.ts';
import type { Census } from './census.ts';
import { Chooser } from './chooser.ts';
import { canaryFailureOf, failureOf, type Instance } from './instance.ts';
import { situationOf } from './placing.ts';
import { rescheduleAtMs } from './reschedule.ts';
import { whyNotStart } from './start-order.ts';
import { canariesOf, migrationsOf, updatesOf, vacanciesOf, type Want } from './wants.ts';

/** What a group needs and no node can take, with each node's reason. */
export interface Blockage {
  readonly unplaced: number;
  readonly obstacles: ReadonlyMap<Node, Obstacle>;
}

export function explainInstances(outlook: Outlook, target: Target, only?: Placement['state']): Placement[] {
  const { state } = outlook;
  const census = outlook.census(target);
  const obstacles = (only ?? 'left-out') === 'left-out' ? blockageOf(outlook, target).obstacles : [];
  const leftOut = [...obstacles].map(([node, { reason }]) =>
    placementOn(target, node, undefined, { state: 'left-out', reason }),
  );
  if (only === 'left-out') return leftOut;
  const isRestAsked = only !== 'failing' && only !== 'unreachable';
  const rows = (isRestAsked ? census.instances : census.astir).flatMap((instance) => {
    const { holder, successor, canary, rival, done, stray, absent } = instance;
    const failures = census.isCounted(instance) ? [failureOf(instance), canaryFailureOf(instance, target)] : [];
    return [holder, successor, canary, rival, done, stray, ...absent, ...failures].flatMap((allocation) => {
      const node = allocation && state.node(allocation.nodeId);
      if (!node) return [];
      const reason =
        allocation.report.phase === 'prepared' &&
        allocation.intent === 'prepare' &&
        whyNotStart(outlook, target, allocation);
      const verdict: Verdict = reason
        ? { state: 'waiting', reason }
        : stateOf(state, census, target, instance, allocation);
      return [placementOn(target, node, allocation, verdict)];
    });
  });
  return [...rows, ...leftOut];
}

/** Asked once all that can be placed has been, so whatever is still wanted and has no node is stuck. */
export function blockageOf(outlook: Outlook, target: Target): Blockage {
  const { state } = outlook;
  const census = outlook.census(target);
  const obstacles = new Map<Node, Obstacle>();
  let unplaced = 0;
  for (const wants of census.dependsOnRoom() ? unmetWants(state, census, target) : []) {
    const [first] = wants;
    if (!first) continue;
    const chooser = new Chooser(state, first.blueprint, situationOf(census, target, first.purpose, first.blueprint));
    if (census.judge.isAnchored) {
      const found = anchorObstacles(outlook, target, (node) => chooser.obstacleOn(node));
      if (found.size > 0 || state.table('nodes').size === 0) unplaced += wants.length;
      for (const [node, obstacle] of found) obstacles.set(node, obstacle);
      continue;
    }
    const { group } = first.blueprint;
    const roaming = wants.filter(({ instance }) => instance.dataNodeId === undefined);
    for (const alike of hasVolumePerAllocation(group) ? roaming.map((want) => [want]) : [roaming]) {
      const found = [...state.table('nodes').values()].map(
        (node) => [node, chooser.obstacleOn(node) ?? missingOfferOn(node, group, alike[0]?.instance.index)] as const,
      );
      if (alike.length === 0 || found.some(([, obstacle]) => !obstacle)) continue;
      unplaced += alike.length;
      for (const [node, obstacle] of found) if (obstacle) obstacles.set(node, obstacle);
    }
    for (const { instance } of wants) {
      const node = state.node(instance.dataNodeId ?? '');
      const obstacle = node && chooser.obstacleOn(node);
      if (!node || !obstacle) continue;
      unplaced += 1;
      const allocation = instance.holder ?? instance.last;
      obstacles.set(node, {
        kind: 'data',
        reason: `it has the group's data, but ${obstacle.reason}${releaseAdvice(state, allocation)}`,
      });
    }
  }
  return { unplaced, obstacles };
}

export function releaseAdvice(state: State, allocation: Allocation | undefined): string {
  if (!allocation) return '';
  const isOwn =
    !isAnchored(state.groupOf(allocation)) || (allocation.hasData && anchorsHolding(state, allocation).length === 0);
  return ` (to move without the data: ${isOwn ? `roost alloc release ${shortId(allocation.id)}` : moveCommand})`;
}

function unmetWants(state: State, census: Census, target: Target): Want[][] {
  const isIdle = !census.countedAstir.some((instance) => census.isInFlight(instance));
  const batches = [canariesOf(census, target), ...(isIdle ? [updatesOf(census, target)] : [])].map(
    ({ wants, opening }) => {
      const instances = opening?.instances.slice(0, Math.max(0, opening.count)) ?? [];
      return [
        ...wants,
        ...instances.map(
          (instance): Want => ({ instance, purpose: opening?.purpose ?? 'update', blueprint: target, atMs: 0 }),
        ),
      ];
    },
  );
  const all = [...batches, vacanciesOf(state, census, target), migrationsOf(state, census, target)];
  return all.map((wants) => wants.filter(({ atMs }) => Number.isFinite(atMs)));
}

function stateOf(state: State, census: Census, target: Target, instance: Instance, allocation: Allocation): Verdict {
  if (allocation === instance.done) return { state: 'complete' };
  if (allocation === instance.stray)
    return { state: 'waiting', reason: 'it runs until all the groups of its anchor are prepared on their new node' };
  if (instance.absent.includes(allocation))
    return { state: 'unreachable', reason: whyAbsent(state, census, instance, allocation) };
  if (instance.failures.includes(allocation)) {
    const atMs = rescheduleAtMs(allocation, target.group);
    const next =
      atMs === undefined ? 'its reschedule attempts are used up' : `it will be rescheduled at ${formatTime(atMs)}`;
    return { state: 'failing', reason: `it ${describeTrouble(allocation)}; ${next}`, hasGivenUp: atMs === undefined };
  }
  const isOld = allocation === instance.holder && allocation.wasStarted;
  if (isOld && instance.successor) return { state: 'waiting', reason: 'it runs until its replacement is ready' };
  if (isOld && census.judge.isLeaving(allocation))
    return { state: 'waiting', reason: 'it waits to be moved off its draining node' };
  if (isOld && (census.judge.isOutdated(allocation) || !isOnTarget(allocation, target)))
    return { state: 'waiting', reason: whyHeld(target) };
  return isBatch(target.version.job.type) && allocation.report.phase === 'running'
    ? { state: 'running' }
    : stateOfRunning(allocation);
}

function whyAbsent(state: State, census: Census, instance: Instance, allocation: Allocation): string {
  if (instance.holder) return 'its node is down, and another allocation stands in for it';
  if (!census.isWaitingForNode(instance)) return 'its node is down, and it is yet to be replaced';
  if (instance.dataNodeId !== undefined || anchorsHolding(state, allocation).length > 0)
    return `its node is down, and it waits there with its data${releaseAdvice(state, allocation)}`;
  if (census.judge.isAnchored) return 'its node is down, and it waits there with the other groups of its anchor';
  return `its node is down, and the disconnect block says to wait (to replace it: roost alloc stop ${shortId(allocation.id)})`;
}
