import { earliestPlausibleMs } from '@roost/shared/clock';
import { formatDuration } from '@roost/shared/duration';
import { isBatch } from '@roost/shared/job';
import { type AllocationView, isEnding, isWorkDone } from './lifecycle.ts';
import type { EndingRecord } from './records.ts';
import { shutdownDelayMsOf } from './task-orders.ts';

/** Counts the time without a server, and gives the allocation up once that passes what its job allows. */
export function noteOutage(
  record: EndingRecord,
  view: AllocationView,
  isConnected: boolean,
  steadyMs: number,
): EndingRecord {
  const limitMs = outageLimitMsOf(view);
  if (isConnected || limitMs === undefined) return { ...record, offlineSinceMs: undefined };
  const offlineSinceMs = since(record.offlineSinceMs, steadyMs);
  if (steadyMs < offlineSinceMs + limitMs) return { ...record, offlineSinceMs };
  const abandonment = `stopped after ${formatDuration(limitMs)} without a server, as its disconnect block asks`;
  return { ...record, offlineSinceMs: undefined, abandonment };
}

export function noteEnding(record: EndingRecord, view: AllocationView, steadyMs: number): EndingRecord {
  return { ...record, sinceMs: isEnding(view) ? since(record.sinceMs, steadyMs) : undefined };
}

/** The next moment at which time alone changes an order, or Infinity. */
export function nextDeadlineMs(record: EndingRecord, view: AllocationView, steadyMs: number): number {
  const { sinceMs = Infinity, offlineSinceMs = Infinity } = record;
  const kills = view.tasks.map((task) => sinceMs + shutdownDelayMsOf(task, view));
  const outage = offlineSinceMs + (outageLimitMsOf(view) ?? Infinity);
  return Math.min(...[...kills, outage].filter((atMs) => atMs > steadyMs));
}

/** Absent for an allocation that is over anyway. One that has failed is not, since it could be revived. */
function outageLimitMsOf(view: AllocationView): number | undefined {
  if (!view.plan || !view.isAssigned || view.abandonment !== undefined || isWorkDone(view)) return undefined;
  const { job, group } = view.plan.assignment;
  return isBatch(job.type) && isEnding(view) ? undefined : group.disconnect?.stopOnAgentAfterMs;
}

/** The wall clock may have gone back since the moment was stored, or have been set for the first time. */
function since(storedMs: number | undefined, steadyMs: number): number {
  if (storedMs === undefined || (storedMs < earliestPlausibleMs && steadyMs >= earliestPlausibleMs)) return steadyMs;
  return Math.min(storedMs, steadyMs);
}
