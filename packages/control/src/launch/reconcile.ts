import { stopAllocation } from '../rollout/allocations.ts';
import { type Context, type Decision, firstOf, type Outlook } from '../rollout/decision.ts';
import { isLive } from '../state/lifecycle.ts';
import type { JobVersion } from '../state/records.ts';
import { collectChildren } from './children.ts';
import { followSchedule } from './periodic.ts';

/** Launches what is due of a periodic job, and collects the finished jobs of any pattern. */
export function reconcilePattern(outlook: Outlook, version: JobVersion, context: Context): Decision {
  // An ordinary job that is given a schedule may still have allocations of its own.
  const own = [...outlook.state.allocationsOf(version.jobKey)].filter(isLive);
  return firstOf([
    () => ({ changes: own.map((each) => stopAllocation(each, 'the job now only launches others', context.nowMs)) }),
    () => followSchedule(outlook, version, context),
    () => ({ changes: collectChildren(outlook, version.job) }),
  ]);
}
