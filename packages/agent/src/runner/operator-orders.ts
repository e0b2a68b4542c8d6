import { RoostError } from '@roost/shared/errors';
import { shortId } from '@roost/shared/words';
import { type AllocationView, isEnding, isPoststop, rewound, type TaskView } from './lifecycle.ts';
import type { TaskRecord } from './records.ts';
import { isRunning, type Moment, orderRestart } from './task-history.ts';

/** The records that change when an operator restarts one task, those that run, or all from the first hook on. */
export function restartedByOperator(
  view: AllocationView,
  allocationId: string,
  task: string | undefined,
  includesFinished: boolean,
  now: Moment,
): TaskRecord[] {
  const running = runningTasks(view, allocationId, task);
  if (isEnding(view)) {
    throw new RoostError('conflict', `Allocation ${shortId(allocationId)} is stopping, and cannot be restarted.`);
  }
  const restarted = ({ record }: TaskView): TaskRecord =>
    orderRestart(record, { cause: 'is restarted, as an operator asked', isExcused: true }, now);
  if (!includesFinished || task !== undefined) return running.map(restarted);
  return view.tasks.filter((each) => !isPoststop(each)).map((each) => rewound(restarted(each)));
}

/** The named task, or every one that runs. Never empty. */
export function runningTasks({ tasks }: AllocationView, allocationId: string, task: string | undefined): TaskView[] {
  const named = tasks.filter(({ record }) => task === undefined || record.name === task);
  if (task !== undefined && named.length === 0) throw noSuchTask(allocationId, task);
  const running = named.filter(({ record }) => isRunning(record));
  if (running.length > 0) return running;
  const id = shortId(allocationId);
  const message = task === undefined ? `No task of allocation ${id} is running.` : `The task "${task}" is not running.`;
  throw new RoostError('conflict', message, { hint: `See why: roost alloc status ${id}` });
}

export function noSuchTask(allocationId: string, task: string): RoostError {
  return new RoostError('not-found', `There is no task "${task}" in allocation ${shortId(allocationId)}.`);
}
