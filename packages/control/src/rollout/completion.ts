import { amendAllocation, type Change } from '../state/changes.ts';
import type { Allocation } from '../state/records.ts';
import type { State } from '../state/state.ts';

/** It belongs to a service's group that may complete, has done so unasked, and still stands for its instance. */
export function hasCompleted(state: State, allocation: Allocation): boolean {
  if (allocation.report.phase !== 'complete' || allocation.intent !== 'run') return false;
  const type = state.version(allocation.jobKey, allocation.jobVersion)?.job.type;
  return type === 'service' && state.groupOf(allocation)?.mayComplete === true;
}

/** It no longer stands for its instance, which will run again if it is wanted. */
export function forgetCompletion(allocation: Allocation, nowMs: number): Change {
  return amendAllocation(allocation, { intent: 'stop', stopReason: 'it completed' }, nowMs);
}
