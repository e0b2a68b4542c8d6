import { isSameData } from '../state/canonical.ts';
import { amendAllocation, amendDeployment, type Change } from '../state/changes.ts';
import { isLive } from '../state/lifecycle.ts';
import type { Deployment, GroupProgress, JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Context, Outlook } from './decision.ts';
import { agreesWith, haveSameContainers } from './sameness.ts';
import type { Target } from './target.ts';
import { resubmit } from './versions.ts';

/** A retry names the deployment that failed, so that what was promoted there stays promoted. */
export function startDeployment(
  outlook: Outlook,
  version: JobVersion,
  context: Context,
  failed?: Deployment,
): Change[] {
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
  const groups = version.job.groups
    .filter((group) => group.update.maxParallel > 0)
    .map((group): GroupProgress => {
      const target = { version, group, deployment, progress: undefined };
      const { total, outdated, canariesWanted } = outlook.survey(target).standing();
      const earlier = failed?.groups.find(({ name }) => name === group.name);
      const isUnproven = earlier ? earlier.desiredCanaries > 0 && !earlier.isPromoted : outdated > 0;
      const desiredCanaries = isUnproven && !isProven(state, target) ? canariesWanted : 0;
      const counts = { placed: 0, healthy: 0, unhealthy: 0, availableCanaries: 0 };
      return { name: group.name, desiredTotal: total, desiredCanaries, isPromoted: false, ...counts };
    });
  return [amendDeployment(deployment, { groups }, context.nowMs)];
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
  return isAsked && !isSame;
}

export function endDeployment(
  deployment: Deployment,
  ending: Pick<Deployment, 'status' | 'reason' | 'revert'>,
  nowMs: number,
): Change {
  const groups = deployment.groups.map((group) => ({ ...group, deadlineAtMs: undefined }));
  return amendDeployment(deployment, { ...ending, groups }, nowMs);
}
