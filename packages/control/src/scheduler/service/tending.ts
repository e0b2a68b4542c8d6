import { isBatch } from '@roost/shared/job';
import { stopAllocation, updateInPlace } from '../../rollout/allocations.ts';
import { forgetCompletion } from '../../rollout/completion.ts';
import type { Context, Decision, Outlook, Wake } from '../../rollout/decision.ts';
import { haveSameContainers } from '../../rollout/sameness.ts';
import { isOnTarget, mayAdjust, type Target } from '../../rollout/target.ts';
import { amendAllocation, type Change } from '../../state/changes.ts';
import { isActive, isServing } from '../../state/lifecycle.ts';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import type { Census } from './census.ts';
import type { Instance } from './instance.ts';
import { closeFailure } from './reschedule.ts';
import { awaitedBy } from './start-order.ts';

/** A node is ready a moment before its agent has said how its allocations fared. */
const firstReportsMs = 3000;

/** Stops what is not wanted, settles what a lost node left behind, and updates in place. */
export function tendInstances(outlook: Outlook, target: Target, context: Context): Decision {
  const { state } = outlook;
  const census = outlook.census(target);
  const { nowMs } = context;
  const changes: Change[] = [];
  const wakes: Wake[] = [];
  const whenDue = (atMs: number, change: () => Change): void => {
    if (atMs <= nowMs) changes.push(change());
    else wakes.push({ jobKey: target.version.jobKey, scope: 'none', atMs });
  };
  for (const instance of census.astir) {
    const { holder, successor, canary, rival } = instance;
    for (const { allocation, reason } of instance.unwanted) changes.push(stopAllocation(allocation, reason, nowMs));
    for (const absent of holder?.wasStarted ? instance.absent : []) {
      const reason = 'its node is down, and another allocation has its place';
      whenDue(lostAtMs(state, target, absent, holder), () => stopAllocation(absent, reason, nowMs, { isLost: true }));
    }
    // A move that failed says nothing about the instance once there is no move to make.
    for (const failure of holder && census.judge.isLeaving(holder) ? [] : instance.failures) {
      if (failure.isMigration && failure.health !== 'healthy') changes.push(closeFailure(failure, nowMs));
    }
    const outcome = isBatch(target.version.job.type)
      ? failWithDependency(outlook, target, holder, nowMs)
      : tendCompleted(census, target, instance, nowMs);
    if (outcome) {
      changes.push(outcome);
      continue;
    }
    if (holder && rival) {
      const atMs = (state.node(holder.nodeId)?.statusSinceMs ?? 0) + firstReportsMs;
      whenDue(atMs, () => settleRivalry(census, target, holder, rival, nowMs));
      continue;
    }
    for (const allocation of [holder, successor, canary]) {
      const change = allocation && tendAllocation(state, census, target, instance, allocation, nowMs);
      if (change) changes.push(change);
    }
  }
  return { changes, wakes };
}

/** What has completed joins each new version that leaves its group alone, so that its own may be collected. */
function tendCompleted(census: Census, target: Target, instance: Instance, nowMs: number): Change | undefined {
  const { done, spent } = instance;
  const ended = spent ?? done;
  if (!ended) return undefined;
  const isSurplus = !census.judge.isOnTrial && !census.isCounted(instance);
  if (isSurplus || (done && spent)) return forgetCompletion(ended, nowMs);
  if (!done || isOnTarget(done, target)) return undefined;
  return amendAllocation(done, { jobVersion: target.version.version, deploymentId: target.deployment?.id }, nowMs);
}

/** Batch work has no deployment to fail, and would otherwise wait for ever. */
function failWithDependency(
  outlook: Outlook,
  target: Target,
  holder: Allocation | undefined,
  nowMs: number,
): Change | undefined {
  const failed = holder && awaitedBy(outlook, target, holder).find(({ status }) => status === 'given-up');
  if (!holder || !failed) return undefined;
  const healthReason = `group "${failed.group}", which it starts after, has failed`;
  return stopAllocation({ ...holder, health: 'unhealthy', healthReason }, healthReason, nowMs, { awaitsRetry: true });
}

function tendAllocation(
  state: State,
  census: Census,
  target: Target,
  { holder, successor }: Instance,
  allocation: Allocation,
  nowMs: number,
): Change | undefined {
  const isCurrent = isOnTarget(allocation, target);
  const isAdjustable = !isCurrent && !census.judge.isOutdated(allocation) && mayAdjust(state, allocation, target);
  if (isAdjustable) {
    return updateInPlace(
      allocation,
      target,
      census.judge.isOnTrial && allocation.role === 'canary' ? 'canary' : 'regular',
      nowMs,
    );
  }
  if (allocation.health !== 'unhealthy' || (allocation === holder && successor)) return undefined;
  if (allocation !== successor && !(isCurrent && hasBetterChance(state, target, allocation))) return undefined;
  return stopAllocation(allocation, 'it is unhealthy', nowMs, { awaitsRetry: true });
}

/** One that runs badly is better than none, unless its deployment will try again or a stable version can fill in. */
function hasBetterChance(state: State, { deployment, version, group }: Target, allocation: Allocation): boolean {
  if (deployment?.status !== 'failed') return deployment !== undefined && isActive(deployment);
  const stable = state.latestStable(version.jobKey);
  const hasOther =
    stable?.job.groups.some(({ name }) => name === group.name) && !haveSameContainers(stable, version, group.name);
  return hasOther === true && !allocation.report.isPassing;
}

/** With a disconnect block, an allocation that was replaced may still come back for a while. */
function lostAtMs(state: State, { group }: Target, absent: Allocation, holder: Allocation | undefined): number {
  const isOriginal = absent.createIndex < (holder?.createIndex ?? 0);
  if (!group.disconnect || !isOriginal) return 0;
  return (state.node(absent.nodeId)?.statusSinceMs ?? 0) + group.disconnect.lostAfterMs;
}

function settleRivalry(
  census: Census,
  target: Target,
  original: Allocation,
  standIn: Allocation,
  nowMs: number,
): Change {
  const isBehind = census.judge.isOutdated(original) && !census.judge.isOutdated(standIn);
  const prefersStandIn = isBehind || target.group.disconnect?.reconcile === 'keep_replacement';
  const keepsStandIn = isServing(standIn) === isServing(original) ? prefersStandIn : isServing(standIn);
  return keepsStandIn
    ? stopAllocation(original, 'it was replaced while its node was down', nowMs)
    : stopAllocation(standIn, 'the allocation that it stood in for is back', nowMs);
}
