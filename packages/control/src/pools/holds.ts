import { formatDuration } from '@roost/shared/duration';
import type { Pool } from '@roost/shared/pool';
import { compareVersions } from '@roost/shared/upgrade';
import { formatTime, someOf } from '@roost/shared/words';
import type { State } from '../state/state.ts';
import { findPool, isRolledBack } from './lookup.ts';
import type { Roster } from './roster.ts';
import { versionDue } from './target.ts';
import { spanAt } from './windows.ts';

/** What a pool is doing or waiting for. */
export interface Note {
  readonly message: string;
  readonly hint?: string;
  readonly needsOperator?: boolean;
}

export interface Hold extends Note {
  /** When it may end by itself. */
  readonly untilMs?: number;
}

/** Why a pool starts none of its nodes now, however many it may have unavailable. */
export function* holdsOn(state: State, pool: Pool, nowMs: number): Iterable<Hold> {
  const degraded = [...state.rosters.of(pool.name).degraded].map(({ name }) => name).sort();
  if (degraded.length > 0) {
    const hint = `Go on with one of: ${['retry', 'skip', 'rollback'].map((verb) => `roost pool ${verb} ${pool.name}`).join(', ')}`;
    yield { message: `It is halted by the failure of ${someOf(degraded, 5)}.`, hint, needsOperator: true };
  }
  if (pool.isPaused)
    yield { message: 'It is paused.', hint: `Go on: roost pool unpause ${pool.name}`, needsOperator: true };
  // A rollback goes to what has been tried already.
  if (!isRolledBack(state.table('poolCourses').get(pool.name))) yield* orderHolds(state, pool, nowMs);
  if (pool.windows.length > 0) yield* windowHolds(state, pool, nowMs);
}

/** 25% of 10 nodes is 2, and 25% of 3 is 1. */
export function atOnceIn(state: State, { name, maxUnavailable: { amount, unit } }: Pool): number {
  return unit === 'count' ? amount : Math.max(1, Math.floor((amount * state.rosters.of(name).members.size) / 100));
}

export function medianMsOf(state: State, pool: Pool): number | undefined {
  const durationsMs = state.table('poolCourses').get(pool.name)?.durationsMs ?? [];
  return durationsMs.toSorted((a, b) => a - b)[durationsMs.length >> 1];
}

/** The pools before those that it names count too, since one in between may have nothing to update. */
function* orderHolds(state: State, pool: Pool, nowMs: number): Iterable<Hold> {
  const earlier = new Set(pool.after);
  for (const name of earlier) {
    const before = findPool(state, name);
    const course = state.table('poolCourses').get(name);
    for (const further of before?.after ?? []) earlier.add(further);
    const subject = `It comes after the pool "${name}"`;
    const untilMs = (course?.updatedSinceMs ?? 0) + pool.soakMs;
    if (!before) {
      const hint = 'Create that pool, or take it out of "after".';
      yield { message: `${subject}, which does not exist.`, hint, needsOperator: true };
    } else if (isRolledBack(course)) {
      const hint = `Correct the host configs, or roll this pool back too: roost pool rollback ${pool.name}`;
      yield { message: `${subject}, which was rolled back.`, hint, needsOperator: true };
    } else if (lacksVersion(state.rosters.of(name), state.rosters.of(pool.name))) {
      const message = `${subject}, which has not been given this version of Roost.`;
      yield { message, hint: `Upgrade that first: roost pool upgrade ${name}`, needsOperator: true };
    } else if (state.rosters.of(name).unfinished.size > 0) {
      yield { message: `${subject}, which is not updated yet.`, hint: `See: roost pool status ${name}` };
    } else if (untilMs > nowMs) yield { message: `${subject}, which soaks until ${formatTime(untilMs)}.`, untilMs };
  }
}

/** Asking only the later pool for an upgrade must not get round its canary. */
function lacksVersion(earlier: Roster, { target, queue }: Roster): boolean {
  const { program } = target;
  if (!program || earlier.members.size === 0) return false;
  const given = earlier.target.program;
  if (given && (given.sha256 === program.sha256 || compareVersions(given.version, program.version) > 0)) return false;
  return queue.some((node) => versionDue(node, target) !== undefined);
}

function* windowHolds(state: State, pool: Pool, nowMs: number): Iterable<Hold> {
  const span = spanAt(pool.windows, nowMs);
  const medianMs = medianMsOf(state, pool) ?? 0;
  const pace = `A node takes about ${formatDuration(medianMs)}`;
  if (!span) yield { message: 'None of its windows will open again.', hint: 'Give it a new one.', needsOperator: true };
  else if (medianMs > span.closesAtMs - span.opensAtMs) {
    const message = `${pace}, and its window lasts only ${formatDuration(span.closesAtMs - span.opensAtMs)}.`;
    const needsOperator = pool.windows.every(({ durationMs }) => durationMs < medianMs);
    yield { message, hint: 'Make the window longer.', needsOperator, untilMs: span.closesAtMs };
  } else if (span.opensAtMs > nowMs) {
    yield {
      message: `It waits for its window, which opens at ${formatTime(span.opensAtMs)}.`,
      untilMs: span.opensAtMs,
    };
  } else if (nowMs + medianMs > span.closesAtMs) {
    const message = `${pace}, and its window closes at ${formatTime(span.closesAtMs)}, so it waits for the next.`;
    yield { message, untilMs: span.closesAtMs };
  }
}
