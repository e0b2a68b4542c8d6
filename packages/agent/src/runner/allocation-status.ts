import type { AllocationReport, Phase, TaskReport } from '@roost/shared/allocation';
import { formatDuration } from '@roost/shared/duration';
import type { Observation } from '../drivers/driver.ts';
import type { AllocationPlan } from './plan.ts';
import type { TaskRecord } from './records.ts';
import { clip } from './task-history.ts';
import { isPrepared } from './task-step.ts';

/** An allocation at one moment. Everything in this file is a pure function of it. */
export interface AllocationView {
  /** Absent once the server no longer wants it to run. */
  readonly plan: AllocationPlan | undefined;
  readonly tasks: readonly TaskView[];
  /** The allocations that must exit first and have not. */
  readonly predecessors: readonly string[];
}

export interface TaskView {
  readonly record: TaskRecord;
  readonly seen: Observation | undefined;
  readonly obstacle: string | undefined;
}

export function goalOf(view: AllocationView): 'prepare' | 'run' | 'stop' {
  if (!view.plan || failureOf(view) !== undefined) return 'stop';
  const mayStart = view.plan.assignment.intent === 'run' && view.predecessors.length === 0 && isReady(view);
  return mayStart || hasStarted(view) ? 'run' : 'prepare';
}

export function phaseOf(view: AllocationView): Phase {
  if (goalOf(view) === 'stop' && view.tasks.every(({ record }) => record.isStopped)) {
    return failureOf(view) === undefined ? 'complete' : 'failed';
  }
  if (hasStarted(view)) return 'running';
  return isReady(view) ? 'prepared' : 'preparing';
}

/** Names the task that has used up its restarts, even if it will be tried again. */
export function exhaustionOf(view: AllocationView): string | undefined {
  return failureOf(view) ?? firstTask(view, ({ record: { retry } }) => (retry?.hasUsedUpRestarts ? retry.cause : ''));
}

/** Names a task that is not running, and says why not. */
export function downTaskOf(view: AllocationView): string | undefined {
  const describe = ({ record, seen }: TaskView): string => {
    if (seen?.state === 'running') return '';
    return record.fetched ? 'is not running' : 'is still getting its image';
  };
  return reasonOf(view) ?? firstTask(view, describe);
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
    (predecessor && isReady(view) ? `waiting for allocation ${predecessor.slice(0, 8)} to stop` : undefined)
  );
}

function describeWait({ obstacle, record: { retry, driver, isStopped } }: TaskView): string {
  if (obstacle !== undefined && !isStopped) return `is waiting for the ${driver} driver: ${obstacle}`;
  return retry ? `${retry.cause}; it is tried again after ${formatDuration(retry.delayMs)}` : '';
}

function failureOf(view: AllocationView): string | undefined {
  return firstTask(view, ({ record }) => record.failure ?? '');
}

/** Completes `task "web" …` for the first task about which there is something to say. */
function firstTask({ tasks }: AllocationView, describe: (task: TaskView) => string): string | undefined {
  const task = tasks.find(describe);
  return task && `task "${task.record.name}" ${describe(task)}`;
}

function hasStarted({ tasks }: AllocationView): boolean {
  return tasks.some(({ record }) => record.run !== undefined);
}

function isReady({ plan, tasks }: AllocationView): boolean {
  return tasks.every(({ record }) => {
    const taskPlan = plan?.tasks.get(record.name);
    return taskPlan !== undefined && isPrepared(record, taskPlan);
  });
}

function taskReport({ name, run, failure, isStopped, restarts, lastRestartAtMs, events }: TaskRecord): TaskReport {
  const isRunning = run !== undefined && run.finishedAtMs === undefined;
  const isDead = !isRunning && (isStopped || failure !== undefined);
  const idleState = isDead ? 'dead' : 'pending';
  return {
    name,
    state: isRunning ? 'running' : idleState,
    hasFailed: failure !== undefined,
    restarts,
    startedAtMs: run?.startedAtMs,
    finishedAtMs: isDead ? (run?.finishedAtMs ?? events.at(-1)?.atMs) : undefined,
    lastRestartAtMs,
    events,
  };
}
