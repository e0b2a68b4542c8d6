import type { Observation } from '../drivers/driver.ts';
import type { TaskPlan } from './plan.ts';
import type { TaskRecord } from './records.ts';

/** What an allocation asks of one of its tasks. */
export type TaskOrder =
  | { readonly goal: 'prepare' | 'run'; readonly plan: TaskPlan }
  /** `linger` leaves it running until its turn to stop. With a plan, a failure may still be taken back. */
  | { readonly goal: 'linger' | 'stop' | 'remove'; readonly plan?: TaskPlan };

export type TaskStep =
  | { readonly kind: 'rest' | 'stop' | 'remove' }
  | { readonly kind: 'wait'; readonly delayMs: number }
  | { readonly kind: 'fetch' | 'create' | 'start'; readonly plan: TaskPlan };

/** The one next thing that brings a task closer to its order. */
export function nextTaskStep(record: TaskRecord, seen: Observation, order: TaskOrder, steadyMs: number): TaskStep {
  if (order.goal !== 'prepare' && order.goal !== 'run') {
    if (seen.state === 'running' && order.goal !== 'linger') return { kind: 'stop' };
    return { kind: order.goal === 'remove' ? 'remove' : 'rest' };
  }
  const { plan, goal } = order;
  if (seen.state === 'running') return stepWhileRunning(record, plan, steadyMs);
  if (record.isDone || record.failure !== undefined || plan.lack !== undefined) return { kind: 'rest' };
  if (record.retry && steadyMs < record.retry.atMs) return { kind: 'wait', delayMs: record.retry.atMs - steadyMs };
  if (!record.fetched || (goal === 'prepare' && !record.run && !hasPinnedImage(record, plan)))
    return { kind: 'fetch', plan };
  if (!record.isCreated) return { kind: 'create', plan };
  return goal === 'run' ? { kind: 'start', plan } : { kind: 'rest' };
}

function stepWhileRunning({ run }: TaskRecord, plan: TaskPlan, steadyMs: number): TaskStep {
  if (!run?.killReason) return { kind: 'rest' };
  const waitedMs = steadyMs - (run.killOrderedAtMs ?? 0);
  // Below zero, the wall clock has gone back since the order was stored.
  const isDue = waitedMs < 0 || waitedMs >= plan.restartDelayMs;
  return isDue ? { kind: 'stop' } : { kind: 'wait', delayMs: plan.restartDelayMs - waitedMs };
}

export function isPrepared(record: TaskRecord, plan: TaskPlan): boolean {
  return record.isCreated && plan.lack === undefined && hasPinnedImage(record, plan);
}

/** Another node may have been first to resolve the tag, and have found other bytes behind it. */
function hasPinnedImage({ fetched }: TaskRecord, { pinnedDigest }: TaskPlan): boolean {
  return pinnedDigest === undefined || pinnedDigest === fetched?.digest || pinnedDigest === fetched?.pinnedDigest;
}
