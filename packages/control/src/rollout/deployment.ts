import { isSameData } from '@roost/shared/same-data';
import { schedulerOf } from '../scheduler/schedulers.ts';
import { amendAllocation, amendDeployment, type Change } from '../state/changes.ts';
import { awaitsPromotion, isActive, isLive } from '../state/lifecycle.ts';
import type { Deployment, GroupProgress, JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Context, Outlook } from './decision.ts';
import { agreesWith, haveSameContainers } from './sameness.ts';
import type { Target } from './target.ts';
import { resubmit } from './versions.ts';

/**
 * `again` is an ended deployment of the same version, for a retry or a rebalance. Like a deployment of the same
 * revision, which only scales, it hands on how far promotion had come. Scaling also keeps a pause or a freeze.
 */
export function startDeployment(outlook: Outlook, version: JobVersion, context: Context, again?: Deployment): Change[] {
  const { state } = outlook;
  const deployment: Deployment = {
    id: context.newId(),
    jobKey: version.jobKey,
    jobVersion: version.version,
    status: 'running',
    groups: [],
    createdAtMs: context.nowMs,
    modifiedAtMs: context.nowMs,
    createIndex: state.index + 1,
    modifyIndex: state.index + 1,
  };
  const scaled = again ? undefined : unfinishedOfRevision(state, version);
  // Canaries that an update in place carries over are no more proven than they were.
  const canaries = [...state.allocationsOf(version.jobKey)].filter((each) => each.role === 'canary' && isLive(each));
  const onTrial = new Set(canaries.map(({ group }) => group));
  const midway = new Set<string>();
  const groups = version.job.groups
    .filter((group) => group.update.maxParallel > 0)
    .map((group): GroupProgress => {
      const target = { version, group, deployment, progress: undefined };
      const { total, outdated, canariesWanted } = schedulerOf(target).standing(outlook, target);
      const earlier = (again ?? scaled)?.groups.find(({ name }) => name === group.name);
      const isUnproven = earlier ? awaitsPromotion(earlier) : outdated > 0 || onTrial.has(group.name);
      const desiredCanaries = isUnproven && !isProven(state, target) ? canariesWanted : 0;
      const counts = { placed: 0, healthy: 0, unhealthy: 0, availableCanaries: 0 };
      if (outdated > 0) midway.add(group.name);
      return { name: group.name, desiredTotal: total, desiredCanaries, isPromoted: false, ...counts };
    });
  const hold = midway.size > 0 && !again ? holdOf(state, version, scaled) : {};
  return [amendDeployment(deployment, { groups, ...hold }, context.nowMs)];
}

function unfinishedOfRevision(state: State, version: JobVersion): Deployment | undefined {
  const [latest] = state.deploymentsOf(version.jobKey);
  const isUnfinished = latest && (isActive(latest) || (latest.status === 'failed' && !latest.revert));
  return isUnfinished && state.version(version.jobKey, latest.jobVersion)?.revision === version.revision
    ? latest
    : undefined;
}

/** New update settings are a reason to try a failed version again. A new count alone is not. */
function holdOf(state: State, version: JobVersion, scaled: Deployment | undefined): Partial<Deployment> {
  const before = scaled && state.version(version.jobKey, scaled.jobVersion);
  const [was, is] = [before, version].map((each) => each?.job.groups.map(({ update }) => update));
  const isScaled = before?.job.groups.some(({ count }, at) => count !== version.job.groups[at]?.count);
  if (scaled?.status === 'failed' && isScaled && isSameData(was, is))
    return { status: 'failed', reason: scaled.reason };
  return scaled?.status === 'paused' || state.job(version.jobKey)?.isPaused ? { status: 'paused' } : {};
}

/** Going back to the containers of the latest stable version needs no canaries. */
function isProven(state: State, { version, group }: Target): boolean {
  const stable = state.latestStable(version.jobKey);
  return (
    stable !== undefined &&
    haveSameContainers(stable, version, group.name) &&
    agreesWith(stable.digests, version.digests)
  );
}

export function promoteGroups(state: State, deployment: Deployment, names: readonly string[], nowMs: number): Change[] {
  const groups = deployment.groups.map((group) =>
    names.includes(group.name) ? { ...group, isPromoted: true, deadlineAtMs: undefined } : group,
  );
  const changes = [amendDeployment(deployment, { groups }, nowMs)];
  for (const allocation of state.allocationsOf(deployment.jobKey)) {
    const isPromoted = allocation.deploymentId === deployment.id && names.includes(allocation.group);
    if (isPromoted && allocation.role === 'canary' && isLive(allocation)) {
      changes.push(amendAllocation(allocation, { role: 'promoted' }, nowMs));
    }
  }
  return changes;
}

export interface Failure {
  readonly reason: string;
  /** Whose `auto_revert` counts. When no group is to blame, any group's does. */
  readonly group?: string;
}

export function failDeployment(state: State, deployment: Deployment, failure: Failure, nowMs: number): Change[] {
  const head = state.job(deployment.jobKey);
  const stable = state.latestStable(deployment.jobKey);
  const failed = { status: 'failed', reason: failure.reason } as const;
  if (!head || !stable || !shouldRevert(state.currentVersion(head), stable, failure)) {
    return [endDeployment(deployment, failed, nowMs)];
  }
  const revert = { toVersion: stable.version, asVersion: head.version + 1 };
  return [endDeployment(deployment, { ...failed, revert }, nowMs), ...resubmit(head, stable, nowMs)];
}

function shouldRevert(failed: JobVersion, stable: JobVersion, failure: Failure): boolean {
  const isAsked = failed.job.groups.some(({ name, update }) => update.autoRevert && name === (failure.group ?? name));
  const isSame =
    isSameData(failed.job, stable.job) &&
    failed.pulledAtVersion === stable.pulledAtVersion &&
    agreesWith(stable.digests, failed.digests);
  // A count that could not be reached is no reason to stop the instances that were.
  return isAsked && !isSame && failed.revision !== stable.revision;
}

export function endDeployment(
  deployment: Deployment,
  ending: Pick<Deployment, 'status' | 'reason' | 'revert'>,
  nowMs: number,
): Change {
  const groups = deployment.groups.map((group) => ({ ...group, deadlineAtMs: undefined }));
  return amendDeployment(deployment, { ...ending, groups }, nowMs);
}
