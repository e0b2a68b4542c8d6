import type { Group, ReschedulePolicy } from '@roost/shared/job';
import { amendAllocation, type Change } from '../../state/changes.ts';
import type { Allocation } from '../../state/records.ts';

/** When a failed allocation may be replaced, or nothing if its attempts are used up. */
export function rescheduleAtMs(failure: Allocation, { reschedule }: Group): number | undefined {
  if (!reschedule) return undefined;
  if (!reschedule.isUnlimited && recentAttempts(failure, reschedule).length >= reschedule.attempts) return undefined;
  return failedAtMs(failure) + delayOf(reschedule, failuresBefore(failure, reschedule));
}

/** What the replacement carries, so that its own failure is judged in the light of this one. */
export function historyAfter(
  failure: Allocation,
  { reschedule }: Group,
  nowMs: number,
): Pick<Allocation, 'attempt' | 'rescheduledAtMs'> {
  if (!reschedule) return { attempt: 0 };
  const rescheduledAtMs = reschedule.isUnlimited ? undefined : [...recentAttempts(failure, reschedule), nowMs];
  return { attempt: failuresBefore(failure, reschedule) + 1, rescheduledAtMs };
}

export function closeFailure(failure: Allocation, nowMs: number): Change {
  const stopReason = failure.stopReason ?? 'it failed, and another took its place';
  return amendAllocation(failure, { intent: 'stop', stopReason, awaitsRetry: undefined }, nowMs);
}

/** From 5 s: exponential is 5, 10, 20, 40, and fibonacci is 5, 5, 10, 15. */
function delayOf({ delayMs, delayFunction, maxDelayMs }: ReschedulePolicy, attempt: number): number {
  if (delayFunction === 'constant') return delayMs;
  let [before, factor] = [0, 1];
  for (let step = 0; step < Math.min(attempt, 40); step++) {
    [before, factor] = [factor, delayFunction === 'exponential' ? 2 * factor : before + factor];
  }
  return Math.min(delayMs * factor, maxDelayMs || Number.POSITIVE_INFINITY);
}

/** One that outlived the longest delay starts the series afresh. */
function failuresBefore(failure: Allocation, { maxDelayMs }: ReschedulePolicy): number {
  const hasLasted =
    maxDelayMs > 0 && failure.health === 'healthy' && failedAtMs(failure) - failure.createdAtMs > maxDelayMs;
  return hasLasted ? 0 : failure.attempt;
}

function recentAttempts(failure: Allocation, { intervalMs }: ReschedulePolicy): number[] {
  return (failure.rescheduledAtMs ?? []).filter((atMs) => failedAtMs(failure) - atMs < intervalMs);
}

function failedAtMs(failure: Allocation): number {
  return failure.endedAtMs ?? failure.modifiedAtMs;
}
