import { schedulerOf } from '../scheduler/schedulers.ts';
import { isLive } from '../state/lifecycle.ts';
import type { JobVersion } from '../state/records.ts';
import { stopAllocation } from './allocations.ts';
import type { Context, Decision, Outlook, Scope } from './decision.ts';
import { hasSucceeded, type Target } from './target.ts';

/** A group that left the job may only have been renamed, so it runs until the new ones have succeeded or displace it. */
export function stopRemovedGroups(
  outlook: Outlook,
  version: JobVersion,
  targets: readonly Target[],
  scope: Scope,
  { nowMs }: Context,
): Decision {
  const names = new Set(targets.map(({ group }) => group.name));
  let removed = outlook.state
    .allocationsWithin(version.jobKey, scope)
    .filter((allocation) => !names.has(allocation.group) && isLive(allocation));
  if (removed.length > 0 && !targets.every(hasSucceeded)) {
    const tests = targets.map((target) => schedulerOf(target).displacedOn(outlook, target));
    removed = removed.filter(({ nodeId }) => tests.some((isDisplacedOn) => isDisplacedOn(nodeId)));
  }
  return {
    changes: removed.map((allocation) => stopAllocation(allocation, 'its group is no longer in the job', nowMs)),
  };
}
