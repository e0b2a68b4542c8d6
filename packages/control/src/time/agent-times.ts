import type { TaskReport } from '@roost/shared/allocation';
import type { Allocation } from '../state/records.ts';

/** Clocks that differ by less are both believed. */
const toleranceMs = 60_000;

/**
 * Replaces each time that cannot be true, since it lies before the allocation was made or in the future, with the
 * moment at which the server first heard of it. `agentTimes` remembers those, so a repeated report changes nothing.
 */
export function inServerTime(
  allocation: Pick<Allocation, 'createdAtMs' | 'agentTimes'>,
  reported: readonly TaskReport[],
  nowMs: number,
): { readonly tasks: readonly TaskReport[]; readonly agentTimes: Allocation['agentTimes'] } {
  const earliestMs = Math.min(allocation.createdAtMs, nowMs) - toleranceMs;
  const replaced: Record<string, number> = {};
  const correct = (atMs: number): number => {
    const isPossible = atMs >= earliestMs && atMs <= nowMs + toleranceMs;
    const substituteMs = allocation.agentTimes?.[atMs] ?? (isPossible ? undefined : nowMs);
    if (substituteMs !== undefined) replaced[atMs] = substituteMs;
    return substituteMs ?? atMs;
  };
  const tasks = reported.map((task) => ({
    ...task,
    ...(task.startedAtMs !== undefined && { startedAtMs: correct(task.startedAtMs) }),
    ...(task.finishedAtMs !== undefined && { finishedAtMs: correct(task.finishedAtMs) }),
    ...(task.lastRestartAtMs !== undefined && { lastRestartAtMs: correct(task.lastRestartAtMs) }),
    events: task.events.map((event) => ({ ...event, atMs: correct(event.atMs) })),
  }));
  return { tasks, agentTimes: Object.keys(replaced).length > 0 ? replaced : undefined };
}
