import { maxEventsPerTask, maxMessageLength, type TaskEvent } from '@roost/shared/allocation';
import type { DriverName } from '@roost/shared/driver-config';
import { formatDuration } from '@roost/shared/duration';
import type { Observation } from '../drivers/driver.ts';
import type { TaskRecord } from './records.ts';
import { afterRun, decideRestart, giveUp, type RestartCircumstances, type RestartDecision } from './restart-policy.ts';
import type { Setback } from './setback.ts';

export interface Circumstances extends RestartCircumstances {
  readonly wallMs: number;
  readonly isMeantToEnd: boolean;
}

/** A startup probe that has passed, or a startup or liveness probe that has failed often enough. */
export interface ProbeOutcome {
  readonly task: string;
  /** Names the run that was probed. */
  readonly startedAtMs: number | undefined;
  readonly failure: string | undefined;
}

export type Moment = Pick<Circumstances, 'wallMs' | 'steadyMs'>;

type Exit = Extract<Observation, { state: 'exited' }>;

const firstOutageDelayMs = 2000;
const longestOutageDelayMs = 60_000;

export function newTaskRecord(name: string, driver: DriverName): TaskRecord {
  return { name, driver, isCreated: false, restarts: 0, offlineRetries: 0, isStopped: false, events: [] };
}

export function withEvent(record: TaskRecord, event: TaskEvent): TaskRecord {
  const events = [...record.events, { ...event, message: clip(event.message) }];
  return { ...record, events: events.slice(-maxEventsPerTask) };
}

export function clip(message: string): string {
  return message.length > maxMessageLength ? `${message.slice(0, maxMessageLength - 1)}…` : message;
}

/** Brings the record of a task that should run up to date with what its driver sees. Safe to repeat. */
export function observeWanted(before: TaskRecord, seen: Observation, circumstances: Circumstances): TaskRecord {
  const { wallMs } = circumstances;
  const record = noteStart({ ...before, isStopped: false }, seen, wallMs);
  if (!hasUncountedExit(record, seen)) return record;
  const exited = noteExit(record, seen, wallMs);
  if (seen.state !== 'exited') return exited;
  if (seen.wasInterrupted) return { ...exited, wasInterrupted: true };
  if (record.run?.isExcused) return { ...exited, restarts: exited.restarts + 1, lastRestartAtMs: wallMs };
  const killReason = record.run?.killReason;
  if (circumstances.isMeantToEnd && seen.exitCode === 0 && !killReason) return { ...exited, isDone: true };
  const history = afterRun(exited, seen.finishedAtMs - seen.startedAtMs, circumstances.policy);
  return afterSetback({ ...exited, ...history }, { cause: killReason ?? describe(seen) }, circumstances);
}

/** The same for a task that should stop, whose exit is nobody's fault. */
export function observeUnwanted(before: TaskRecord, seen: Observation, wallMs: number): TaskRecord {
  const record = noteStart(before, seen, wallMs);
  if (seen.state === 'running') return { ...record, isStopped: false };
  const stopped = { ...record, retry: undefined, isStopped: true };
  if (!hasUncountedExit(record, seen)) return stopped;
  return withEvent(noteExit(stopped, seen, wallMs), { type: 'Killed', atMs: wallMs, message: 'The task has stopped' });
}

/** Gives back the same record when the outcome is already in it, or is about an earlier run. */
export function afterProbe(record: TaskRecord, { startedAtMs, failure }: ProbeOutcome, now: Moment): TaskRecord {
  const { wallMs } = now;
  const { run } = record;
  if (!run || run.startedAtMs !== startedAtMs || run.finishedAtMs !== undefined || run.killReason) return record;
  if (failure === undefined) return run.startedUpAtMs ? record : { ...record, run: { ...run, startedUpAtMs: wallMs } };
  return orderRestart(record, { cause: failure, isExcused: false }, now);
}

/** Gives back the same record when the task does not run, or is already on its way down. */
export function orderRestart(
  record: TaskRecord,
  { cause, isExcused }: { readonly cause: string; readonly isExcused: boolean },
  { wallMs, steadyMs }: Moment,
): TaskRecord {
  if (!isRunning(record) || !record.run || record.run.killReason) return record;
  const run = { ...record.run, killReason: clip(cause), killOrderedAtMs: steadyMs, isExcused };
  return withEvent({ ...record, run }, { type: 'Restart Signaled', atMs: wallMs, message: `The task ${cause}` });
}

export function isRunning({ run }: TaskRecord): boolean {
  return run !== undefined && run.finishedAtMs === undefined;
}

export function afterSetback(record: TaskRecord, setback: Setback, circumstances: Circumstances): TaskRecord {
  if (setback.isOutage) return waitOut(record, setback, circumstances);
  const { cause, isLasting, leastDelayMs = 0 } = setback;
  const { policy, mustKeepTrying } = circumstances;
  const decision = isLasting ? giveUp(record, mustKeepTrying) : decideRestart(record, circumstances);
  const allowance = `${policy.attempts} in ${formatDuration(policy.intervalMs)}`;
  const isPlain = isLasting || decision.kind === 'within-policy';
  const explained = isPlain ? cause : `${cause}, and has used up its restarts (${allowance})`;
  return follow(record, decision, { cause: explained, leastDelayMs }, circumstances);
}

/** Takes back a failure that the server may never have heard of, since a link can die long before that shows. */
export function revive(record: TaskRecord, circumstances: Circumstances): TaskRecord {
  if (record.failure === undefined || !circumstances.mustKeepTrying) return record;
  return follow({ ...record, failure: undefined }, giveUp(record, true), { cause: record.failure }, circumstances);
}

export function fail(record: TaskRecord, cause: string, wallMs: number): TaskRecord {
  if (record.failure !== undefined) return record;
  const failed = { ...record, retry: undefined, failure: clip(cause) };
  return withEvent(failed, { type: 'Not Restarting', atMs: wallMs, message: `The task ${cause}` });
}

/** A HEALTHCHECK may print something new at every run, which is not worth a report. */
export function keepingHealthOutput(seen: Observation, before: Observation | undefined): Observation {
  if (seen.state !== 'running' || before?.state !== 'running') return seen;
  return seen.health?.status === before.health?.status ? { ...seen, health: before.health } : seen;
}

/** Leaves the restart policy out of it, and doubles the last wait. */
function waitOut(record: TaskRecord, { cause, leastDelayMs = 0 }: Setback, now: Moment): TaskRecord {
  const doubledMs = Math.min(2 * (record.retry?.delayMs ?? 0), longestOutageDelayMs);
  const delayMs = Math.max(doubledMs, firstOutageDelayMs, leastDelayMs);
  const retry = { atMs: now.steadyMs + delayMs, delayMs, cause: clip(cause), hasUsedUpRestarts: false };
  const message = `Trying again in ${formatDuration(delayMs)}`;
  return withEvent({ ...record, retry }, { type: 'Driver', atMs: now.wallMs, message });
}

function follow(
  record: TaskRecord,
  decision: RestartDecision,
  { cause, leastDelayMs = 0 }: Setback,
  { wallMs, steadyMs }: Circumstances,
): TaskRecord {
  if (decision.kind === 'fail') return fail(record, cause, wallMs);
  const delayMs = Math.max(decision.delayMs, leastDelayMs);
  const hasUsedUpRestarts = decision.kind !== 'within-policy';
  const retry = { atMs: steadyMs + delayMs, delayMs, cause: clip(cause), hasUsedUpRestarts };
  const why = {
    'within-policy': '',
    'next-interval': ', when its restart interval ends',
    offline: ', since no server can be reached to replace it',
  }[decision.kind];
  return withEvent(
    { ...record, ...decision.history, retry, restarts: record.restarts + 1, lastRestartAtMs: wallMs },
    { type: 'Restarting', atMs: wallMs, message: `Trying again in ${formatDuration(delayMs)}${why}` },
  );
}

function noteStart(record: TaskRecord, seen: Observation, wallMs: number): TaskRecord {
  if (!('startedAtMs' in seen) || seen.startedAtMs === record.run?.startedAtMs) return record;
  const run = { startedAtMs: seen.startedAtMs };
  const started = { ...record, run, isCreated: true, retry: undefined, isRewound: undefined };
  return withEvent(started, { type: 'Started', atMs: wallMs, message: 'The task has started' });
}

function hasUncountedExit(record: TaskRecord, seen: Observation): boolean {
  return isRunning(record) && seen.state !== 'running';
}

function noteExit(record: TaskRecord, seen: Observation, wallMs: number): TaskRecord {
  const exit = seen.state === 'exited' ? seen : undefined;
  const run = record.run && { ...record.run, finishedAtMs: Math.max(0, exit?.finishedAtMs ?? wallMs) };
  const message = `The task ${exit ? describe(exit) : 'has disappeared from its driver'}`;
  return withEvent({ ...record, run }, { type: 'Terminated', atMs: wallMs, message, exitCode: exit?.exitCode });
}

function describe(exit: Exit): string {
  if (exit.wasInterrupted) return 'was ended by a restart of its host or of Docker';
  return exit.isOutOfMemory ? 'ran out of memory (see its resources.memory)' : `exited with code ${exit.exitCode}`;
}
