import { canKeepContainers } from '../../rollout/sameness.ts';
import { isOnTarget, type Target } from '../../rollout/target.ts';
import { isDrainingSystemJobs, isLive, isOccupying } from '../../state/lifecycle.ts';
import type { Allocation, Node, Obstacle } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { evicts, mismatchOf, whyClosed } from '../feasibility.ts';
import { roomOn, shortageOf } from '../room.ts';

/** One group of a system job on one node. It depends neither on the time nor on how far the deployment has come. */
export interface Slot {
  readonly node: Node;
  readonly kind: SlotKind;
  /** The allocation that has been told to run. */
  readonly serving: Allocation | undefined;
  /** The one that is being prepared. */
  readonly next: Allocation | undefined;
  /** The one that ended most recently. */
  readonly last: Allocation | undefined;
  /** The seat of any of them that may still be running. */
  readonly seat: string | undefined;
  readonly obstacle: Obstacle | undefined;
  /** The part of that which holds whatever runs on the node. */
  readonly mismatch: Obstacle | undefined;
}

export type SlotKind =
  /** The node is down. What it runs is left alone, since it may only be offline. */
  | 'unreachable'
  /** A drain will stop what runs here. */
  | 'draining'
  /** Batch work that this version has run here, successfully or not. */
  | 'done'
  /** The target cannot be placed here. What already runs may stay. */
  | 'left-out'
  /** The job no longer asks for this node, and something still runs on it. */
  | 'unwanted'
  | 'empty'
  | 'preparing'
  /** Its containers must be replaced. */
  | 'outdated'
  /** It can be updated in place. */
  | 'adjustable'
  /** A canary that was given up for lost, on a node that has come back. */
  | 'lapsed'
  | 'current';

const zeroCount: Obstacle = { kind: 'constraint', reason: 'the group has a count of 0' };

/** What keeps the target off a node, whatever runs there. */
export function mismatchFor({ version, group }: Target, node: Node): Obstacle | undefined {
  return group.count === 0 ? zeroCount : mismatchOf(node, version.job, group);
}

export function assessSlot(state: State, target: Target, node: Node, mismatch: Obstacle | undefined): Slot {
  let serving: Allocation | undefined;
  let next: Allocation | undefined;
  let last: Allocation | undefined;
  let seat: string | undefined;
  for (const allocation of state.allocationsOn(node.id)) {
    if (allocation.jobKey !== target.version.jobKey || allocation.group !== target.group.name) continue;
    if (isOccupying(allocation)) seat = allocation.seat;
    if (!isLive(allocation)) last = last && endedLater(last, allocation) ? last : allocation;
    else if (allocation.intent === 'run') serving = allocation;
    else next = allocation;
  }
  let kind: SlotKind;
  let obstacle = mismatch;
  if (node.status === 'down') [kind, obstacle] = ['unreachable', evicts(mismatch) ? mismatch : whyClosed(node)];
  else if (!next && !serving && hasRun(target, last)) [kind, obstacle] = ['done', undefined];
  else if (isDrainingSystemJobs(node)) [kind, obstacle] = ['draining', whyClosed(node)];
  else if (evicts(mismatch)) kind = (next ?? serving) ? 'unwanted' : 'left-out';
  else if (mismatch && !next && !(serving && isOnTarget(serving, target))) kind = 'left-out';
  else if (awaitsEarlierVersion({ next, serving }, target)) {
    [kind, obstacle] = ['preparing', mismatch ?? whyNoRoom(state, target, node, seat)];
  } else {
    kind = next ? 'preparing' : serving ? kindOfServing(state, target, serving) : 'empty';
    obstacle = kind === 'empty' || kind === 'outdated' ? whyNoRoom(state, target, node, seat) : undefined;
    if (obstacle) kind = 'left-out';
  }
  return { node, kind, serving, next, last, seat, obstacle, mismatch };
}

function whyNoRoom(state: State, { group }: Target, node: Node, seat: string | undefined): Obstacle | undefined {
  return whyClosed(node) ?? shortageOf(roomOn(state, node, seat), group);
}

export function hasRun({ version }: Target, last: Allocation | undefined): boolean {
  return version.job.type === 'sysbatch' && last?.jobVersion === version.version && last.intent !== 'stop';
}

function kindOfServing(state: State, target: Target, serving: Allocation): SlotKind {
  if (serving.role === 'lapsed') return 'lapsed';
  if (isOnTarget(serving, target)) return 'current';
  const isRetried = serving.jobVersion === target.version.version && serving.health === 'unhealthy';
  return !isRetried && canKeepContainers(state, serving, target.version) ? 'adjustable' : 'outdated';
}

function endedLater(a: Allocation, b: Allocation): boolean {
  return (a.modifyIndex - b.modifyIndex || a.createIndex - b.createIndex) > 0;
}

/** The node should end up with the target. */
export function isFeasible({ kind }: Slot): boolean {
  return kind !== 'unreachable' && kind !== 'left-out' && kind !== 'unwanted' && kind !== 'draining' && kind !== 'done';
}

/** Nothing runs here, and what is being prepared is not the target. Its pull may never end. */
export function awaitsEarlierVersion({ next, serving }: Pick<Slot, 'next' | 'serving'>, target: Target): boolean {
  return next !== undefined && !serving && !isOnTarget(next, target);
}

/** The node registered after the deployment began. */
export function isLatecomer({ node }: Slot, { deployment }: Target): boolean {
  return deployment !== undefined && node.createIndex > deployment.createIndex;
}

/** The failure that the slot has not recovered from. */
export function failureIn({ last, serving }: Slot): Allocation | undefined {
  if (!last || (serving && serving.createIndex > last.createIndex)) return undefined;
  return last.intent !== 'stop' || last.health === 'unhealthy' ? last : undefined;
}
