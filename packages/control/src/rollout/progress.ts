import { formatDuration } from '@roost/shared/duration';
import { isSameData } from '@roost/shared/same-data';
import { shortId } from '@roost/shared/words';
import { awaitedAllocationOf } from '../gateway/attendance.ts';
import { schedulerOf } from '../scheduler/schedulers.ts';
import { onlyAwaited } from '../scheduler/service/start-order.ts';
import { amendDeployment, putVersion } from '../state/changes.ts';
import { awaitsPromotion } from '../state/lifecycle.ts';
import type { Deployment, GroupProgress, JobVersion } from '../state/records.ts';
import type { Context, Decision, Outlook } from './decision.ts';
import { endDeployment, failDeployment, promoteGroups } from './deployment.ts';
import type { Standing, Target } from './target.ts';

/** An active deployment, with the targets of the groups that take part in it. */
export interface Rollout {
  readonly deployment: Deployment;
  readonly version: JobVersion;
  readonly targets: readonly (Target & { readonly progress: GroupProgress })[];
}

/** Fails the deployment on its first unhealthy allocation. This comes before any step that would replace that one. */
export function judgeFailures(outlook: Outlook, rollout: Rollout, context: Context): Decision {
  const { state } = outlook;
  for (const target of rollout.targets) {
    const { culprit } = schedulerOf(target).standing(outlook, target);
    if (!culprit) continue;
    const subject = `${culprit.role === 'canary' ? 'the canary' : 'allocation'} ${shortId(culprit.id)}`;
    const where = state.node(culprit.nodeId)?.name;
    const reason = `${subject} on ${where} is unhealthy: ${culprit.healthReason ?? 'its agent gave no reason'}`;
    const deployment = { ...rollout.deployment, groups: measure(outlook, rollout, context) };
    return { changes: failDeployment(state, deployment, { reason, group: target.group.name }, context.nowMs) };
  }
  return { changes: [] };
}

/** Brings the deployment's counts up to date, and then promotes it, completes it, or fails it for being late. */
export function judgeProgress(outlook: Outlook, rollout: Rollout, context: Context): Decision {
  const { deployment, version, targets } = rollout;
  const { nowMs } = context;
  const groups = measure(outlook, rollout, context);
  if (!isSameData(groups, deployment.groups)) return { changes: [amendDeployment(deployment, { groups }, nowMs)] };
  if (deployment.status !== 'running') return { changes: [] };

  const waiting = targets.filter(({ progress }) => awaitsPromotion(progress));
  if (
    waiting.length > 0 &&
    waiting.every(({ group, progress }) => group.update.autoPromote && isPromotable(progress))
  ) {
    return {
      changes: promoteGroups(
        outlook.state,
        deployment,
        waiting.map(({ group }) => group.name),
        nowMs,
      ),
    };
  }
  if (waiting.length === 0 && groups.every(isComplete) && !hasNowhereToRun(rollout, groups)) {
    const success = endDeployment(deployment, { status: 'successful' }, nowMs);
    return { changes: [success, putVersion({ ...version, isStable: true })] };
  }
  return judgeDeadlines(outlook, rollout, context);
}

export function isPromotable(group: GroupProgress): boolean {
  return awaitsPromotion(group) && group.availableCanaries >= group.desiredCanaries;
}

/** Every group that awaits promotion has its canaries, and there is such a group. */
export function isReadyForPromotion({ groups }: Deployment): boolean {
  const waiting = groups.filter(awaitsPromotion);
  return waiting.length > 0 && waiting.every(isPromotable);
}

function judgeDeadlines(outlook: Outlook, { deployment, targets }: Rollout, context: Context): Decision {
  let atMs = Number.POSITIVE_INFINITY;
  for (const { group, progress } of targets) {
    if (progress.deadlineAtMs === undefined) continue;
    const { progressDeadlineMs } = group.update;
    const deadlineAtMs = Math.max(progress.deadlineAtMs, context.leadingSinceMs + progressDeadlineMs);
    if (deadlineAtMs <= context.nowMs) {
      // The deadline starts again when the wait for that node ends.
      if (awaitedAllocationOf(outlook.state, deployment.jobKey)) continue;
      const what = progress.desiredTotal === 0 ? 'found no node to run on' : 'made no progress';
      const reason = `group "${group.name}" ${what} within its progress_deadline of ${formatDuration(progressDeadlineMs)}`;
      return { changes: failDeployment(outlook.state, deployment, { reason, group: group.name }, context.nowMs) };
    }
    atMs = Math.min(atMs, deadlineAtMs);
  }
  return { changes: [], wakes: Number.isFinite(atMs) ? [{ jobKey: deployment.jobKey, scope: 'none', atMs }] : [] };
}

function measure(outlook: Outlook, rollout: Rollout, { nowMs }: Context): GroupProgress[] {
  const counted = rollout.targets.map((target) => ({
    target,
    now: count(target.progress, schedulerOf(target).standing(outlook, target)),
  }));
  const isStranded = hasNowhereToRun(
    rollout,
    counted.map(({ now }) => now),
  );
  const { waiting, awaited } = startOrderIn(outlook, rollout);
  return counted.map(({ target: { group, progress: before }, now }) => {
    const { progressDeadlineMs } = group.update;
    const isBehind = awaitsPromotion(now) ? !isPromotable(now) : isStranded || !isComplete(now);
    const isDue = !waiting.has(group.name) && (isBehind || awaited.has(group.name));
    if (!isDue || progressDeadlineMs === 0 || rollout.deployment.status === 'paused')
      return { ...now, deadlineAtMs: undefined };
    const restarts = before.deadlineAtMs === undefined || now.healthy > before.healthy;
    return restarts ? { ...now, deadlineAtMs: nowMs + progressDeadlineMs } : now;
  });
}

/** The deadline of a group that only waits runs against what it waits for, so the deployment still ends. */
function startOrderIn(outlook: Outlook, { targets }: Rollout): { waiting: Set<string>; awaited: Set<string> } {
  const [waiting, awaited] = [new Set<string>(), new Set<string>()];
  for (const target of targets) {
    for (const name of onlyAwaited(outlook, target)) {
      if (!targets.some(({ group }) => group.name === name)) continue;
      waiting.add(target.group.name);
      awaited.add(name);
    }
  }
  return { waiting, awaited };
}

function count(before: GroupProgress, standing: Standing): GroupProgress {
  const { total: desiredTotal, placed, healthy, unhealthy } = standing;
  const counts = { ...before, desiredTotal, placed, healthy, unhealthy };
  if (!awaitsPromotion(before)) return counts;
  // It never falls to 0, which would let the version through with no canary at all.
  const desiredCanaries = Math.max(1, Math.min(before.desiredCanaries, standing.canariesPossible));
  return { ...counts, desiredCanaries, availableCanaries: standing.availableCanaries };
}

function isComplete(group: GroupProgress): boolean {
  return group.healthy >= group.desiredTotal;
}

/** Success needs one healthy allocation, unless the job asks for none. */
function hasNowhereToRun({ targets }: Rollout, groups: readonly GroupProgress[]): boolean {
  return targets.some(({ group }) => group.count > 0) && groups.every(({ desiredTotal }) => desiredTotal === 0);
}
