import { isBatch } from '@roost/shared/job';
import type { Blueprint } from '../../rollout/allocations.ts';
import { hasCompleted } from '../../rollout/completion.ts';
import { canKeepContainers } from '../../rollout/sameness.ts';
import { gateOf, isOnTarget, type Target } from '../../rollout/target.ts';
import { awaitsPromotion, awaitsRetry, isDraining, isLive, isServing } from '../../state/lifecycle.ts';
import type { Allocation, Node } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { homeOf, isAnchored } from '../anchors/members.ts';
import { keepsData } from '../data.ts';
import { evicts, mismatchOf } from '../feasibility.ts';

/** One of a group's `count` places, and the allocations that have its index. */
export interface Instance {
  readonly index: number;
  /** The allocation that fills it now, or the first to be placed for it. */
  holder?: Allocation;
  /** The one that is to take over from the holder. */
  successor?: Allocation;
  /** Runs beside the holder until promotion. */
  canary?: Allocation;
  /** Stands in for the holder, whose node has just come back. One of the two must go. */
  rival?: Allocation;
  /** Live, on nodes that are down. */
  readonly absent: Allocation[];
  readonly unwanted: { readonly allocation: Allocation; readonly reason: string }[];
  /** Failed, and not yet replaced. Newest first. */
  readonly failures: Allocation[];
  /** The latest regular allocation to have ended, for any reason. */
  last?: Allocation;
  dataNodeId?: string;
  /** Batch work that this version has finished, or a service's work that completed as its group still is. */
  done?: Allocation;
  /** A service's work that completed before its group changed. */
  spent?: Allocation;
  /** Live, on a node that its anchor has left. */
  stray?: Allocation;
  /** It has a healthy holder and nothing else, so that at most its update is to come. */
  rest?: 'current' | 'outdated';
}

/** How the live allocations stand towards the target. */
export class Judge {
  readonly isOnTrial: boolean;
  readonly isAnchored: boolean;
  readonly #homeId: string | undefined;
  readonly #state: State;
  readonly #target: Target;
  /** They fail a `distinct_` constraint that the target adds. */
  readonly crowded = new Set<Allocation>();

  constructor(state: State, target: Target) {
    this.#state = state;
    this.#target = target;
    this.isAnchored = isAnchored(target.group);
    this.#homeId = this.isAnchored ? homeOf(state, target.version.job.namespace, target.group) : undefined;
    this.isOnTrial = target.progress ? awaitsPromotion(target.progress) : target.deployment !== undefined;
  }

  get hasHome(): boolean {
    return this.#homeId !== undefined;
  }

  /** It must be replaced, because of its containers or its node. */
  isOutdated(allocation: Allocation): boolean {
    const { version, group } = this.#target;
    if (allocation.isMisplaced || this.crowded.has(allocation)) return true;
    if (this.isAnchored && allocation.nodeId !== this.#homeId) return true;
    if (!isOnTarget(allocation, this.#target) && !canKeepContainers(this.#state, allocation, version)) return true;
    const node = this.#state.node(allocation.nodeId);
    const mismatch = node && mismatchOf(node, version.job, group, allocation.index);
    return evicts(mismatch);
  }

  /** A drain moves it. Batch work is left to finish, data stays, and an anchor moves its groups itself. */
  isLeaving(allocation: Allocation): boolean {
    const staysOnceStarted = this.isAnchored || isBatch(this.#target.version.job.type);
    const mayStay = allocation.hasData || (staysOnceStarted && allocation.wasStarted);
    return !mayStay && isDraining(this.#state.node(allocation.nodeId));
  }

  /** Its anchor is on another node, and no data of its own keeps it from following. */
  isStray({ nodeId, hasData }: Allocation): boolean {
    return this.#homeId !== undefined && nodeId !== this.#homeId && !(hasData && keepsData(this.#target.group));
  }

  /** Its anchor has something to decide or to wait for. */
  isUnmoored({ holder, successor, canary, stray }: Instance): boolean {
    if (!this.isAnchored) return false;
    const isStarting = [holder, successor, canary].some((each) => each?.intent === 'prepare');
    return isStarting || stray !== undefined || isDraining(this.#state.node(this.#homeId ?? ''));
  }

  /** The nodes that anchors leave it. Nothing for any node. An earlier version may have had other anchors. */
  nodesFor({ version, group }: Blueprint): Node[] | undefined {
    if (!this.isAnchored && !isAnchored(group)) return undefined;
    const homeId = this.#homeId ?? homeOf(this.#state, version.job.namespace, group);
    if (homeId === undefined) return this.isAnchored && isAnchored(group) ? [] : undefined;
    const home = this.#state.node(homeId);
    return home ? [home] : [];
  }
}

function isBesideCanary(allocation: Allocation): boolean {
  return allocation.role === 'canary' && allocation.isBeside === true;
}

/** `allocations` are all those of one index. */
export function assessInstance(
  state: State,
  target: Target,
  judge: Judge,
  index: number,
  allocations: readonly Allocation[],
): Instance {
  const instance = emptyInstance(index);
  const present: Allocation[] = [];
  for (const allocation of allocations) {
    if (allocation.hasData && keepsData(target.group)) instance.dataNodeId = allocation.nodeId;
    if (!isLive(allocation)) {
      noteEnded(state, instance, target, allocation);
      continue;
    }
    if (judge.isStray(allocation)) {
      instance.stray = allocation;
      continue;
    }
    const isDown = state.node(allocation.nodeId)?.status !== 'ready';
    const reason = whyUnwanted(target, judge, allocation, isDown);
    if (reason) instance.unwanted.push({ allocation, reason });
    else if (isDown) instance.absent.push(allocation);
    else if (isBesideCanary(allocation) && judge.isOnTrial) instance.canary = allocation;
    else present.push(allocation);
  }
  if (present.length === 1) instance.holder = present[0];
  else if (present.length > 1) pairUp(instance, target, judge, present);
  if (instance.done && instance.holder && !judge.isOnTrial && !isBatch(target.version.job.type)) {
    for (const allocation of [instance.holder, instance.successor])
      if (allocation) instance.unwanted.push({ allocation, reason: 'another allocation has completed in its place' });
    Object.assign(instance, { holder: undefined, successor: undefined, rival: undefined });
  }
  if (instance.failures.length > 1) instance.failures.sort((a, b) => b.modifyIndex - a.modifyIndex);
  return instance;
}

function noteEnded(state: State, instance: Instance, target: Target, allocation: Allocation): void {
  const { job, version } = target.version;
  if (isBatch(job.type) && allocation.report.phase === 'complete' && allocation.intent !== 'stop') {
    if (allocation.jobVersion === version) instance.done = allocation;
  } else if (hasCompleted(state, allocation)) {
    instance[canKeepContainers(state, allocation, target.version) ? 'done' : 'spent'] = allocation;
  } else if (awaitsRetry(allocation)) instance.failures.push(allocation);
  const hadRun = allocation.wasStarted && !isBesideCanary(allocation);
  if (hadRun && allocation.createIndex > (instance.last?.createIndex ?? 0)) instance.last = allocation;
}

function whyUnwanted(target: Target, judge: Judge, allocation: Allocation, isDown: boolean): string | undefined {
  const isCanary = isBesideCanary(allocation);
  if (allocation.wasStarted && !isCanary) return undefined;
  if (isDown) return 'its node is down';
  if (judge.isLeaving(allocation)) return 'its node is being drained';
  if (isCanary && target.deployment?.status === 'failed') return 'its deployment failed';
  const isFallback = !isCanary && allocation.deploymentId === undefined && gateOf(target) !== 'open';
  return judge.isOutdated(allocation) && !isFallback ? 'a newer deployment took its place' : undefined;
}

/** Of several allocations, at most two remain: one to keep for good, and one that serves until that is available. */
function pairUp(instance: Instance, target: Target, judge: Judge, present: Allocation[]): void {
  present.sort((a, b) => b.createIndex - a.createIndex);
  const isMoving = present.some((each) => judge.isLeaving(each));
  const heir = present.find(
    (each) => !judge.isLeaving(each) && (!judge.isOutdated(each) || (isMoving && each.isMigration)),
  );
  const [newest] = present;
  const hasReturned = present.some((each) => each.wasStarted && each.createIndex < (newest?.createIndex ?? 0));
  const rival = newest?.isStandIn && hasReturned && !isMoving ? newest : undefined;
  const second = rival ?? heir;
  const others = present.filter((each) => each !== second);
  const holder = others.find(isServing) ?? others.find((each) => each.wasStarted) ?? (second ? undefined : others[0]);
  for (const allocation of others) {
    if (allocation !== holder) instance.unwanted.push({ allocation, reason: 'another allocation has its place' });
  }
  instance.holder = holder ?? second;
  if (!holder || !second) return;
  const isFrozenOut =
    target.deployment?.status === 'failed' && judge.isOutdated(holder) && !isServing(second) && !isMoving;
  if (rival) instance.rival = rival;
  else if (isFrozenOut) instance.unwanted.push({ allocation: second, reason: 'its deployment failed' });
  else instance.successor = second;
}

export const scaledDown = 'the count was lowered';

/** For an instance that the count has no place for. Its canary may stay until promotion. */
export function dismissed(instance: Instance): Instance {
  const { holder, successor, rival, absent } = instance;
  const unwanted = [...instance.unwanted];
  for (const allocation of [holder, successor, rival, ...absent]) {
    if (allocation) unwanted.push({ allocation, reason: scaledDown });
  }
  return {
    ...instance,
    holder: undefined,
    successor: undefined,
    rival: undefined,
    absent: [],
    unwanted,
    rest: undefined,
  };
}

export function isInUse({ holder, absent }: Instance): boolean {
  return holder !== undefined || absent.length > 0;
}

/** Names the commonest fields, so that instances share one shape and a walk over thousands stays quick. */
export function emptyInstance(index: number): Instance {
  const none = undefined;
  return { index, holder: none, successor: none, last: none, rest: none, absent: [], unwanted: [], failures: [] };
}

/** The failure that the instance has not recovered from. A canary's is a matter of its own. */
export function failureOf({ failures, holder, successor }: Instance): Allocation | undefined {
  const newest = successor ?? holder;
  return failures.find((each) => !isBesideCanary(each) && each.createIndex > (newest?.createIndex ?? 0));
}

export function canaryFailureOf({ failures, canary }: Instance, target: Target): Allocation | undefined {
  return canary ? undefined : failures.find((each) => isBesideCanary(each) && isOnTarget(each, target));
}
