import type { Observation } from '../drivers/driver.ts';
import type { TaskPlan } from './plan.ts';
import type { TaskRecord } from './records.ts';
import type { FallibleStep, Setback } from './setback.ts';
import type { FilesView } from './task-files.ts';

/** What an allocation asks of one of its tasks. */
export type TaskOrder =
  | { readonly goal: 'prepare' | 'run'; readonly plan: TaskPlan }
  /** `linger` leaves it running until its turn to stop. With a plan, a failure may still be taken back. */
  | { readonly goal: 'linger' | 'stop' | 'remove'; readonly plan?: TaskPlan };

export type TaskStep =
  /** `defer` counts it as prepared, and leaves the rest until its turn. */
  | { readonly kind: 'rest' | 'stop' | 'remove' | 'defer' }
  | { readonly kind: 'wait'; readonly delayMs: number }
  | { readonly kind: FallibleStep | 'react'; readonly plan: TaskPlan }
  | { readonly kind: 'setback'; readonly plan: TaskPlan; readonly setback: Setback };

export interface TaskFacts {
  readonly record: TaskRecord;
  readonly seen: Observation;
  readonly files: FilesView;
  readonly steadyMs: number;
}

/** An allocation is not final until its poststop tasks are, so their templates may not wait for ever. */
const poststopPatienceMs = 30_000;

/** The one next thing that brings a task closer to its order: files, artifacts, templates, image, create, start. */
export function nextTaskStep(order: TaskOrder, facts: TaskFacts): TaskStep {
  const { record, seen, files, steadyMs } = facts;
  if (!isWanted(order)) {
    if (seen.state === 'running' && order.goal !== 'linger') return { kind: 'stop' };
    return { kind: order.goal === 'remove' ? 'remove' : 'rest' };
  }
  const { plan, goal } = order;
  if (seen.state === 'running') return stepWhileRunning(plan, facts);
  if (record.isDone || record.failure !== undefined || plan.lack !== undefined) return { kind: 'rest' };
  if (record.retry && steadyMs < record.retry.atMs) return { kind: 'wait', delayMs: record.retry.atMs - steadyMs };
  if (!hasCarriedFiles(record, plan)) return { kind: 'carry', plan };
  if (!hasArtifacts(record, plan)) return { kind: 'download', plan };
  const needsImage =
    !record.fetched ||
    (goal === 'prepare' && !record.run && !hasPinnedImage(record, plan)) ||
    (record.templateEnv !== undefined && record.fetched.image !== plan.image);
  if (!files.isReady && goal === 'prepare' && (files.mayRenderLater || record.isDeferred)) {
    // An image that a template names cannot be pulled yet.
    if (needsImage && !plan.image?.includes('${')) return { kind: 'fetch', plan };
    return { kind: record.isDeferred ? 'rest' : 'defer' };
  }
  if (!files.isReady) return stepWithoutFiles(plan, goal, facts);
  if (needsImage) return { kind: 'fetch', plan };
  if (!record.isCreated) return { kind: 'create', plan };
  return goal === 'run' ? { kind: 'start', plan } : { kind: 'rest' };
}

export function isWanted(order: TaskOrder | undefined): order is Extract<TaskOrder, { plan: TaskPlan }> {
  return order?.goal === 'prepare' || order?.goal === 'run';
}

export function isPrepared(record: TaskRecord, plan: TaskPlan): boolean {
  return (record.isCreated || record.isDeferred === true) && plan.lack === undefined && hasPinnedImage(record, plan);
}

/** A task that has run has them, even if its record was lost. */
export function hasArtifacts({ artifacts = 0, run }: TaskRecord, { files }: TaskPlan): boolean {
  return run !== undefined || artifacts >= (files?.artifacts.length ?? 0);
}

export function hasCarriedFiles(record: TaskRecord, { carried = [] }: TaskPlan): boolean {
  return record.run !== undefined || record.hasCarriedFiles === true || carried.length === 0;
}

function stepWhileRunning(plan: TaskPlan, { record: { run }, files: { reactAtMs }, steadyMs }: TaskFacts): TaskStep {
  if (!run?.killReason)
    return reactAtMs === undefined ? { kind: 'rest' } : after(reactAtMs - steadyMs, { kind: 'react', plan });
  const waitedMs = steadyMs - (run.killOrderedAtMs ?? 0);
  // Below zero, the wall clock has gone back since the order was stored.
  return after(waitedMs < 0 ? 0 : plan.restartDelayMs - waitedMs, { kind: 'stop' });
}

function stepWithoutFiles(plan: TaskPlan, goal: 'prepare' | 'run', { record, files, steadyMs }: TaskFacts): TaskStep {
  const { problem, openedAtMs = steadyMs } = files;
  const cause = problem?.message ?? 'is waiting for its templates';
  const giveUp = { kind: 'setback', plan, setback: { cause, isLasting: !record.run } } as const;
  if (problem?.kind === 'failed') return giveUp;
  const isLastChance = goal === 'run' && plan.lifecycle?.hook === 'poststop';
  return isLastChance ? after(openedAtMs + poststopPatienceMs - steadyMs, giveUp) : { kind: 'rest' };
}

function after(delayMs: number, step: TaskStep): TaskStep {
  return delayMs > 0 ? { kind: 'wait', delayMs } : step;
}

/** Another node may have been first to resolve the tag, and have found other bytes behind it. */
function hasPinnedImage({ fetched }: TaskRecord, { pinnedDigest }: TaskPlan): boolean {
  return pinnedDigest === undefined || pinnedDigest === fetched?.digest || pinnedDigest === fetched?.pinnedDigest;
}
