import { isPattern } from '@roost/shared/job';
import type { Outlook } from '../rollout/decision.ts';
import { isOccupying } from '../state/lifecycle.ts';
import type { JobHead } from '../state/records.ts';
import { activeTargets } from './explain.ts';
import { schedulerOf } from './schedulers.ts';

/** `pending` has nothing placed yet, or waits to try again. `dead` is stopped, or has nothing left to do. */
export function jobStatusOf(outlook: Outlook, head: JobHead): 'pending' | 'running' | 'dead' {
  const { state } = outlook;
  if (head.isStopped) return 'dead';
  if (isPattern(state.currentVersion(head).job)) return 'running';
  for (const allocation of state.allocationsOf(head.key)) if (isOccupying(allocation)) return 'running';
  return activeTargets(outlook, head.key).every((target) => schedulerOf(target).isFinished(outlook, target))
    ? 'dead'
    : 'pending';
}
