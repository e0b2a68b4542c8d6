import { type Group, isPattern } from '@roost/shared/job';
import { awaitsPromotion } from '../state/lifecycle.ts';
import type { Allocation, Deployment, GroupProgress, JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';

/** One group of a job's current version: what its allocations are being moved to. */
export interface Target {
  readonly version: JobVersion;
  readonly group: Group;
  /** This version's latest deployment, ended or not. Absent with `max_parallel = 0`. */
  readonly deployment: Deployment | undefined;
  readonly progress: GroupProgress | undefined;
}

/** Which allocations may move to the target now. */
export type Gate = 'open' | 'canaries' | 'closed';

export function targetsOf(state: State, version: JobVersion): Target[] {
  const [latest] = state.deploymentsOf(version.jobKey);
  if (isPattern(version.job)) return [];
  return version.job.groups.map((group) => {
    const progress =
      latest?.jobVersion === version.version ? latest.groups.find(({ name }) => name === group.name) : undefined;
    return { version, group, deployment: progress && latest, progress };
  });
}

export function hasSucceeded({ deployment }: Target): boolean {
  return !deployment || deployment.status === 'successful';
}

export function gateOf({ deployment, progress }: Target): Gate {
  if (!deployment || !progress || deployment.status === 'successful') return 'open';
  if (deployment.status !== 'running') return 'closed';
  return awaitsPromotion(progress) ? 'canaries' : 'open';
}

/** It was placed or updated by the target's own deployment. */
export function isOnTarget(allocation: Allocation, target: Target): boolean {
  return allocation.jobVersion === target.version.version && allocation.deploymentId === target.deployment?.id;
}

/** Behind a closed gate, only a change of count or of update settings goes through. */
export function mayAdjust(state: State, allocation: Allocation, target: Target): boolean {
  return (
    gateOf(target) !== 'closed' ||
    state.version(allocation.jobKey, allocation.jobVersion)?.revision === target.version.revision
  );
}

/** How far a group has come, in terms that hold for every kind of job. */
export interface Standing {
  /** The allocations that it should have when the rollout ends. */
  readonly total: number;
  readonly placed: number;
  readonly healthy: number;
  readonly unhealthy: number;
  /** Allocations whose containers must be replaced. */
  readonly outdated: number;
  /** The canaries that the group calls for as things are, and the most that it could have. */
  readonly canariesWanted: number;
  readonly canariesPossible: number;
  readonly availableCanaries: number;
  /** An unhealthy allocation that fails the deployment. */
  readonly culprit: Allocation | undefined;
  /** How many allocations have yet to be judged, and one that the deployment is waiting for. */
  readonly unjudged: number;
  readonly awaited: Allocation | undefined;
}
