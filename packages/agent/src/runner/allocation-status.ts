import type { AllocationReport, Phase, TaskReport } from '@roost/shared/allocation';
import { formatDuration } from '@roost/shared/duration';
import { shortId } from '@roost/shared/words';
import {
  type AllocationView,
  blockerOf,
  hasStarted,
  haveTasksEnded,
  isEnding,
  isUp,
  longRunningTasks,
  type TaskView,
} from './lifecycle.ts';
import type { TaskRecord } from './records.ts';
import { clip, isRunning } from './task-history.ts';
import { hasArtifacts, isPrepared } from './task-step.ts';

export function goalOf(view: AllocationView): 'prepare' | 'run' | 'stop' {
  if (isEnding(view)) return 'stop';
  const mayStart = view.plan?.assignment.intent === 'run' && view.predecessors.length === 0 && isReady(view);
  return mayStart || hasStarted(view) ? 'run' : 'prepare';
}

export function phaseOf(view: AllocationView): Phase {
  if (haveTasksEnded(view) && view.holdings.isReleased) return failureOf(view) === undefined ? 'complete' : 'failed';
  if (hasStarted(view)) return 'running';
  return view.isAssigned && isReady(view) ? 'prepared' : 'preparing';
}

/** Names the task that has used up its restarts, even if it will be tried again. */
export function exhaustionOf(view: AllocationView): string | undefined {
  return failureOf(view) ?? firstTask(view, ({ record: { retry } }) => (retry?.hasUsedUpRestarts ? retry.cause : ''));
}

/** Names a task that is not running, and says why not. */
export function downTaskOf(view: AllocationView): string | undefined {
  const describe = (task: TaskView): string => {
    if (isUp(task)) return '';
    if (task.seen?.state === 'running') return 'has not passed its startup probe';
    if (task.plan && !hasArtifacts(task.record, task.plan)) return 'is still getting its artifacts';
    if (!task.record.fetched) return 'is still getting its image';
    const blocker = blockerOf(task, view);
    return blocker ? `is waiting for task "${blocker.record.name}"` : 'is not running';
  };
  return reasonOf(view) ?? firstTask({ ...view, tasks: longRunningTasks(view) }, describe);
}

export function summarize(view: AllocationView): Pick<AllocationReport, 'phase' | 'reason' | 'digests' | 'tasks'> {
  const reason = reasonOf(view);
  const digests = view.tasks.flatMap(({ record: { fetched } }) =>
    fetched?.image && fetched.digest ? [[fetched.image, fetched.digest]] : [],
  );
  return {
    phase: phaseOf(view),
    reason: reason && clip(reason),
    digests: Object.fromEntries(digests),
    tasks: view.tasks.map(({ record }) => taskReport(record)),
  };
}

function reasonOf(view: AllocationView): string | undefined {
  const [predecessor] = hasStarted(view) ? [] : view.predecessors;
  return (
    failureOf(view) ??
    firstTask(view, describeWait) ??
    view.holdings.obstacle ??
    (predecessor && isReady(view) ? `waiting for allocation ${shortId(predecessor)} to stop` : undefined)
  );
}

function describeWait({ obstacle, blockage, filesProblem, plan, seen, record }: TaskView): string {
  const { retry, driver, isStopped, isDone } = record;
  if (obstacle !== undefined && !isStopped) return `is waiting for the ${driver} driver: ${obstacle}`;
  if (blockage !== undefined) return `is waiting to start: ${blockage}`;
  if (plan?.lack !== undefined && seen?.state !== 'running' && !isStopped && !isDone) return plan.lack;
  return retry ? `${retry.cause}; it is tried again after ${formatDuration(retry.delayMs)}` : (filesProblem ?? '');
}

function failureOf(view: AllocationView): string | undefined {
  return view.abandonment ?? firstTask(view, ({ record }) => record.failure ?? '');
}

/** Completes `task "web" …` for the first task about which there is something to say. */
function firstTask({ tasks }: AllocationView, describe: (task: TaskView) => string): string | undefined {
  const task = tasks.find(describe);
  return task && `task "${task.record.name}" ${describe(task)}`;
}

function isReady({ tasks }: AllocationView): boolean {
  return tasks.every(({ record, plan }) => plan !== undefined && isPrepared(record, plan));
}

function taskReport(record: TaskRecord): TaskReport {
  const { name, run, failure, isStopped, isDone, restarts, lastRestartAtMs, events } = record;
  const isDead = !isRunning(record) && (isStopped || isDone || failure !== undefined);
  const idleState = isDead ? 'dead' : 'pending';
  return {
    name,
    state: isRunning(record) ? 'running' : idleState,
    hasFailed: failure !== undefined,
    restarts,
    startedAtMs: run?.startedAtMs,
    finishedAtMs: isDead ? (run?.finishedAtMs ?? events.at(-1)?.atMs) : undefined,
    lastRestartAtMs,
    events,
  };
}
