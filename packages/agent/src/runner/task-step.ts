import type { Observation } from '../drivers/driver.ts';
import type { TaskPlan } from './plan.ts';
import type { TaskRecord } from './records.ts';

/** What an allocation asks of one of its tasks. */
export type TaskOrder =
  | { readonly goal: 'prepare' | 'run'; readonly plan: TaskPlan }
  /** A task has a plan for as long as the server wants its allocation. */
  | { readonly goal: 'stop' | 'remove'; readonly plan?: TaskPlan };

export type TaskStep =
  | { readonly kind: 'rest' | 'stop' | 'remove' }
  | { readonly kind: 'wait'; readonly delayMs: number }
  | { readonly kind: 'fetch' | 'create' | 'start'; readonly plan: TaskPlan };

/** The one next thing that brings a task closer to its order. */
export function nextTaskStep(record: TaskRecord, seen: Observation, order: TaskOrder, steadyMs: number): TaskStep {
  if (order.goal !== 'prepare' && order.goal !== 'run') {
    if (seen.state === 'running') return { kind: 'stop' };
    return { kind: order.goal === 'remove' ? 'remove' : 'rest' };
  }
  const { plan, goal } = order;
  if (seen.state === 'running' || record.failure !== undefined) return { kind: 'rest' };
  if (record.retry && steadyMs < record.retry.atMs) return { kind: 'wait', delayMs: record.retry.atMs - steadyMs };
  if (!record.fetched || (goal === 'prepare' && !hasPinnedImage(record, plan))) return { kind: 'fetch', plan };
  if (!record.isCreated) return { kind: 'create', plan };
  return goal === 'run' ? { kind: 'start', plan } : { kind: 'rest' };
}

export function isPrepared(record: TaskRecord, plan: TaskPlan): boolean {
  return record.isCreated && hasPinnedImage(record, plan);
}

/** Another node may have been first to resolve the tag, and have found other bytes behind it. */
function hasPinnedImage({ fetched }: TaskRecord, { pinnedDigest }: TaskPlan): boolean {
  return pinnedDigest === undefined || pinnedDigest === fetched?.digest || pinnedDigest === fetched?.pinnedDigest;
}
