import { goalOf } from './allocation-status.ts';
import {
  type AllocationView,
  hasStarted,
  haveTasksEnded,
  isPoststop,
  isPoststopDue,
  isTurnToStop,
  mayStart,
  type TaskView,
} from './lifecycle.ts';
import type { TaskOrder } from './task-step.ts';

/** What an allocation asks of one of its tasks, when it has been ending for `endingForMs`, if it is. */
export function orderFor(task: TaskView, view: AllocationView, endingForMs: number): TaskOrder {
  const { plan } = task;
  const goal = goalOf(view);
  if (goal !== 'stop') {
    if (!plan) return { goal: 'stop' };
    return { goal: goal === 'run' && mayStart(task, view) ? 'run' : 'prepare', plan };
  }
  const isItsTurn = isTurnToStop(task, view);
  if (plan && isPoststopDue(task, view)) return { goal: isItsTurn ? 'run' : 'prepare', plan };
  const mustWait = hasStarted(view) && (!isItsTurn || endingForMs < shutdownDelayMsOf(task, view));
  return { goal: mustWait ? 'linger' : 'stop', plan: mayRevive(view) ? plan : undefined };
}

/** How long after the allocation began to end the task may get its kill signal. */
export function shutdownDelayMsOf({ plan }: TaskView, view: AllocationView): number {
  return (view.plan?.assignment.group.shutdownDelayMs ?? 0) + (plan?.shutdownDelayMs ?? 0);
}

/** Cleaning up finishes first, so that a poststop task never runs beside the main ones. */
function mayRevive(view: AllocationView): boolean {
  if (!view.isAssigned || view.abandonment !== undefined) return false;
  return !view.tasks.some(isPoststop) || haveTasksEnded(view);
}
