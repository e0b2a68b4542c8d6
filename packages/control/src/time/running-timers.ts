import { isSameData } from '@roost/shared/same-data';
import { putCourse } from '../pools/courses.ts';
import { type Change, putAllocation, putNode } from '../state/changes.ts';
import { awaitsRetry } from '../state/lifecycle.ts';
import type { Allocation, Deployment, Node } from '../state/records.ts';
import type { State } from '../state/state.ts';

/** How far to move a timer that was set at this moment. */
export type Shift = (setAtMs: number) => number;

/** Moves the stored times that something still waits on. History stays as it was recorded. */
export function moveTimers(state: State, shift: Shift): Change[] {
  const changes: Change[] = [];
  for (const node of state.table('nodes').values()) {
    const moved = moveNode(node, shift);
    if (!isSameData(moved, node)) changes.push(putNode(moved));
  }
  for (const allocation of state.table('allocations').values()) {
    const moved = moveAllocation(allocation, shift);
    if (moved) changes.push(putAllocation(moved));
  }
  for (const deployment of state.table('deployments').values()) {
    const value = moveDeployment(deployment, shift);
    if (value) changes.push({ table: 'deployments', key: deployment.id, value });
  }
  for (const [key, course] of state.table('poolCourses')) {
    const { updatedSinceMs } = course;
    const byMs = updatedSinceMs === undefined ? 0 : shift(updatedSinceMs);
    if (byMs !== 0) changes.push(putCourse(key, { ...course, updatedSinceMs: plus(updatedSinceMs, byMs) }));
  }
  return changes;
}

/** The latest moment at which anything is known to have been stored. */
export function latestMomentIn(state: State): number {
  let latestMs = 0;
  const note = (atMs: number): void => {
    latestMs = Math.max(latestMs, atMs);
  };
  for (const { statusSinceMs, drain } of state.table('nodes').values())
    note(Math.max(statusSinceMs, drain?.updatedAtMs ?? 0));
  for (const { modifiedAtMs } of state.table('allocations').values()) note(modifiedAtMs);
  for (const { modifiedAtMs } of state.table('deployments').values()) note(modifiedAtMs);
  for (const { submittedAtMs } of state.table('versions').values()) note(submittedAtMs);
  for (const { updatedSinceMs = 0 } of state.table('poolCourses').values()) note(updatedSinceMs);
  for (const { doneUntilMs } of state.table('launches').values()) note(doneUntilMs);
  for (const { createdAtMs, expiresAtMs = 0, hasExpired } of state.table('tokens').values())
    note(hasExpired ? expiresAtMs : createdAtMs);
  return latestMs;
}

function moveNode(node: Node, shift: Shift): Node {
  const { status, statusSinceMs, drain, update, awaited } = node;
  const statusMs = shift(statusSinceMs);
  const drainMs = drain?.status === 'draining' ? shift(drain.startedAtMs) : 0;
  const updateMs = update ? shift(update.stepSinceMs) : 0;
  return {
    ...node,
    // Nothing waits long on a node that is ready, unless it became so in the future.
    statusSinceMs: statusSinceMs + (status === 'down' ? statusMs : Math.min(0, statusMs)),
    awaited: awaited && { untilMs: plus(awaited.untilMs, statusMs) },
    drain: drain && {
      ...drain,
      startedAtMs: drain.startedAtMs + drainMs,
      deadlineAtMs: plus(drain.deadlineAtMs, drainMs),
    },
    update: update && {
      ...update,
      startedAtMs: update.startedAtMs + updateMs,
      stepSinceMs: update.stepSinceMs + updateMs,
    },
  };
}

function moveAllocation(allocation: Allocation, shift: Shift): Allocation | undefined {
  const { createdAtMs, endedAtMs, rescheduledAtMs } = allocation;
  const isTimed = endedAtMs === undefined ? rescheduledAtMs !== undefined : awaitsRetry(allocation);
  const byMs = isTimed ? shift(endedAtMs ?? createdAtMs) : 0;
  if (byMs === 0) return undefined;
  return {
    ...allocation,
    createdAtMs: createdAtMs + byMs,
    endedAtMs: plus(endedAtMs, byMs),
    rescheduledAtMs: rescheduledAtMs?.map((atMs) => atMs + byMs),
  };
}

function moveDeployment(deployment: Deployment, shift: Shift): Deployment | undefined {
  const byMs = deployment.status === 'running' ? shift(deployment.modifiedAtMs) : 0;
  if (byMs === 0) return undefined;
  const groups = deployment.groups.map((group) => ({ ...group, deadlineAtMs: plus(group.deadlineAtMs, byMs) }));
  return { ...deployment, groups, modifiedAtMs: deployment.modifiedAtMs + byMs };
}

function plus(atMs: number | undefined, byMs: number): number | undefined {
  return atMs === undefined ? undefined : atMs + byMs;
}
