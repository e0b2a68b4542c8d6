import { canKeepContainers } from '../../rollout/sameness.ts';
import { isOnTarget, type Target } from '../../rollout/target.ts';
import { isLive, isOccupying } from '../../state/lifecycle.ts';
import type { Allocation, Node, Obstacle } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { ineligibility, mismatchOf } from '../feasibility.ts';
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
}

export type SlotKind =
  /** The node is down. What it runs is left alone, since it may only be offline. */
  | 'unreachable'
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

const downObstacle: Obstacle = { kind: 'down', reason: 'it is down' };
const zeroCount: Obstacle = { kind: 'constraint', reason: 'the group has a count of 0' };

/** `crowding` is what a `distinct_` constraint has against the node. */
export function assessSlot(state: State, target: Target, node: Node, crowding?: Obstacle): Slot {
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
  const slot = (kind: SlotKind, obstacle?: Obstacle): Slot => ({ node, kind, serving, next, last, seat, obstacle });

  if (node.status === 'down') return slot('unreachable', downObstacle);
  const newest = next ?? serving;
  const mismatch =
    target.group.count === 0 ? zeroCount : (mismatchOf(node, target.version.job, target.group) ?? crowding);
  if (mismatch && mismatch.kind !== 'driver') return slot(newest ? 'unwanted' : 'left-out', mismatch);
  if (next) return slot('preparing');
  if (mismatch && !(serving && isOnTarget(serving, target))) return slot('left-out', mismatch);
  const kind = serving ? kindOfServing(state, target, serving) : 'empty';
  if (kind !== 'empty' && kind !== 'outdated') return slot(kind);
  const obstacle = node.isEligible ? shortageOf(roomOn(state, node, seat), target.group) : ineligibility;
  return obstacle ? slot('left-out', obstacle) : slot(kind);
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
  return kind !== 'unreachable' && kind !== 'left-out' && kind !== 'unwanted';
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
