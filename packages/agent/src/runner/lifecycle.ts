import type { Observation } from '../drivers/driver.ts';
import type { AllocationPlan, TaskPlan } from './plan.ts';
import type { TaskRecord } from './records.ts';

/** An allocation at one moment. Its goals and its report are pure functions of this. */
export interface AllocationView {
  /** It outlasts the assignment, for as long as stopping needs it. */
  readonly plan: AllocationPlan | undefined;
  readonly isAssigned: boolean;
  readonly tasks: readonly TaskView[];
  /** The allocations that must exit first and have not. */
  readonly predecessors: readonly string[];
  /** Why the agent has ended it on its own account, for good. */
  readonly abandonment: string | undefined;
  readonly holdings: HoldingsView;
}

export interface TaskView {
  readonly record: TaskRecord;
  readonly plan: TaskPlan | undefined;
  readonly seen: Observation | undefined;
  readonly obstacle: string | undefined;
  readonly blockage?: string;
  /** What keeps its templates from rendering. */
  readonly filesProblem?: string;
}

/** Its shared network and its sticky disk. */
export interface HoldingsView {
  readonly allowsStart: boolean;
  readonly isReleased: boolean;
  readonly obstacle: string | undefined;
}

export function hasStarted({ tasks }: AllocationView): boolean {
  return tasks.some(({ record }) => record.run !== undefined);
}

/** Nothing but its poststop tasks should run any more. */
export function isEnding(view: AllocationView): boolean {
  if (!view.isAssigned || view.abandonment !== undefined || isWorkDone(view)) return true;
  return view.tasks.some((task) => task.record.failure !== undefined && !(isPoststop(task) && hasStarted(view)));
}

/** Its leader has finished, or every task that is neither a sidecar nor a poststop task has. */
export function isWorkDone({ tasks }: AllocationView): boolean {
  const workers = tasks.filter((task) => task.plan && !isPoststop(task) && !task.plan.lifecycle?.isSidecar);
  const hasLeaderFinished = workers.some(({ plan, record }) => plan?.isLeader && record.isDone);
  return hasLeaderFinished || (workers.length > 0 && workers.every(({ record }) => record.isDone));
}

export function haveTasksEnded(view: AllocationView): boolean {
  return isEnding(view) && view.tasks.every((task) => task.record.isStopped && !isPoststopDue(task, view));
}

/** The tasks that should be up for the allocation to count as passing. */
export function longRunningTasks({ tasks }: AllocationView): TaskView[] {
  return tasks.filter(({ plan, record }) => plan && !record.isDone && (plan.lifecycle?.isSidecar ?? true));
}

/** It runs, and its startup probe, if it has one, has passed. */
export function isUp({ plan, record, seen }: TaskView): boolean {
  return seen?.state === 'running' && (!plan?.probes.startup || record.run?.startedUpAtMs !== undefined);
}

/** Prestart tasks go by their order, then the main tasks, then the poststart tasks. A restart waits for nobody. */
export function mayStart(task: TaskView, view: AllocationView): boolean {
  if (isPoststop(task) || !view.holdings.allowsStart || awaitsRewind(view)) return false;
  return blockerOf(task, view) === undefined;
}

export function blockerOf(task: TaskView, { tasks }: AllocationView): TaskView | undefined {
  if (hasBegun(task)) return undefined;
  // When all start over, the old runs end first.
  const leaving = tasks.find(({ record, seen }) => record.isRewound && seen?.state === 'running');
  const isAhead = (other: TaskView): boolean =>
    other.plan !== undefined && startRankOf(other.plan) < startRankOf(task.plan);
  return leaving ?? tasks.find((other) => isAhead(other) && !letsNextStart(other));
}

/**
 * After a reboot the hooks run again, since what they set up is gone. Gives the records that change, once every task
 * has been looked at, so that one reboot rewinds the allocation once.
 */
export function rewindAfterInterruption(view: AllocationView): TaskRecord[] {
  const { tasks } = view;
  if (isEnding(view) || !awaitsRewind(view) || tasks.some(({ seen }) => !seen)) return [];
  const hasSurvivor = tasks.some((task) => isMain(task) && task.seen?.state === 'running');
  return tasks.map((task) => {
    const record = { ...task.record, wasInterrupted: undefined };
    const isFinishedWork = record.isDone && isMain(task);
    return hasSurvivor || isFinishedWork || task.seen?.state === 'running' ? record : rewound(record);
  });
}

/** Makes a task that has run wait for its turn and run again. */
export function rewound(record: TaskRecord): TaskRecord {
  return { ...record, isDone: undefined, failure: undefined, isRewound: true };
}

/** The leader stops first and the sidecars last, in the reverse of their start. Poststop tasks follow them all. */
export function isTurnToStop(task: TaskView, { tasks }: AllocationView): boolean {
  return tasks.every((other) => other.record.isStopped || stopRankOf(other) >= stopRankOf(task));
}

export function isPoststopDue(task: TaskView, view: AllocationView): boolean {
  const { record, plan } = task;
  const isOver = record.isDone || record.failure !== undefined || plan?.lack !== undefined;
  return isPoststop(task) && !isOver && hasStarted(view);
}

export function isPoststop({ plan }: TaskView): boolean {
  return plan?.lifecycle?.hook === 'poststop';
}

function isMain({ plan }: TaskView): boolean {
  return plan?.lifecycle === undefined;
}

function awaitsRewind({ tasks }: AllocationView): boolean {
  const hasHooks = tasks.some((task) => !isMain(task) && !isPoststop(task));
  return hasHooks && tasks.some(({ record }) => record.wasInterrupted);
}

function hasBegun({ record }: TaskView): boolean {
  return record.run !== undefined && !record.isRewound;
}

function letsNextStart(task: TaskView): boolean {
  if (isMain(task)) return hasBegun(task);
  return task.plan?.lifecycle?.isSidecar ? isUp(task) : task.record.isDone === true;
}

/** Above any prestart task's order. */
const mainRank = 2 ** 32;

export function startRankOf(task: Pick<TaskPlan, 'lifecycle'> | undefined): number {
  if (!task?.lifecycle) return mainRank;
  const { hook, order = 0 } = task.lifecycle;
  return { prestart: order, poststart: mainRank + 1, poststop: mainRank + 2 }[hook];
}

function stopRankOf(task: TaskView): number {
  if (isPoststop(task)) return Infinity;
  if (task.plan?.isLeader) return 0;
  return task.plan?.lifecycle?.isSidecar ? 2 * mainRank - startRankOf(task.plan) : 1;
}
