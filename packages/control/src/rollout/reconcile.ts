import { isPattern } from '@roost/shared/job';
import { reconcilePattern } from '../launch/reconcile.ts';
import { reconcileAnchors } from '../scheduler/anchors/reconcile.ts';
import { schedulerOf } from '../scheduler/schedulers.ts';
import type { Change } from '../state/changes.ts';
import { isActive, isLive } from '../state/lifecycle.ts';
import type { Deployment, JobVersion } from '../state/records.ts';
import { stopAllocation } from './allocations.ts';
import { forgetCompletion, hasCompleted } from './completion.ts';
import { type Context, type Decision, firstOf, type Outlook, type Scope } from './decision.ts';
import { endDeployment, startDeployment } from './deployment.ts';
import { judgeFailures, judgeProgress, type Rollout } from './progress.ts';
import { stopRemovedGroups } from './removed-groups.ts';
import { type Target, targetsOf } from './target.ts';

/** The next changes that bring a job closer to what its owner asked for. Ask again until there are none. */
export function reconcileJob(outlook: Outlook, jobKey: string, scope: Scope, context: Context): Decision {
  const { state } = outlook;
  const head = state.job(jobKey);
  if (!head) return { changes: [] };
  const [latest] = state.deploymentsOf(jobKey);
  if (head.isStopped) {
    const allocations = state.allocationsWithin(jobKey, scope);
    const completed = allocations
      .filter((each) => hasCompleted(state, each))
      .map((each) => forgetCompletion(each, context.nowMs));
    const stops = allocations
      .filter(isLive)
      .map((allocation) => stopAllocation(allocation, 'the job was stopped', context.nowMs));
    return { changes: [...cancel(latest, 'the job was stopped', context), ...stops, ...completed] };
  }

  const version = state.currentVersion(head);
  if (isPattern(version.job)) return reconcilePattern(outlook, version, context);
  // A deployment judges what is outdated by where the anchors are.
  const anchoring = reconcileAnchors(outlook, version, context);
  if (anchoring.changes.length > 0) return anchoring;
  if (latest?.jobVersion !== version.version) {
    const changes = cancel(latest, `version ${version.version} took its place`, context);
    if (version.job.groups.some(({ update }) => update.maxParallel > 0))
      changes.push(...startDeployment(outlook, version, context));
    if (changes.length > 0) return { changes };
  }

  const targets = targetsOf(state, version);
  const steps = [
    () => anchoring,
    ...targets.flatMap((target) => schedulerOf(target).steps(outlook, target, scope, context)),
    () => stopRemovedGroups(outlook, version, targets, scope, context),
  ];
  const rollout = latest && isActive(latest) ? rolloutOf(latest, version, targets) : undefined;
  if (!rollout) return firstOf(steps);
  return firstOf([
    () => judgeFailures(outlook, rollout, context),
    ...steps,
    () => judgeProgress(outlook, rollout, context),
  ]);
}

function cancel(deployment: Deployment | undefined, reason: string, { nowMs }: Context): Change[] {
  return deployment && isActive(deployment) ? [endDeployment(deployment, { status: 'cancelled', reason }, nowMs)] : [];
}

function rolloutOf(deployment: Deployment, version: JobVersion, targets: readonly Target[]): Rollout {
  const taking = targets.flatMap(({ progress, ...target }) => (progress ? [{ ...target, progress }] : []));
  return { deployment, version, targets: taking };
}
