import type { Clock } from '@roost/shared/clock';
import { formatDuration } from '@roost/shared/duration';
import { messageOf } from '@roost/shared/errors';
import type { Reaction } from '@roost/shared/task-files';
import { type Driver, DriverUnavailable, type Launch } from '../drivers/driver.ts';
import { hideValues } from './env-sources.ts';
import type { TaskPlan } from './plan.ts';
import type { TaskRecord } from './records.ts';
import { fail, type Moment, orderRestart, withEvent } from './task-history.ts';

export interface ReactingTask {
  readonly driver: Driver;
  readonly launch: Launch;
  readonly clock: Clock;
}

export interface ReactionOutcome {
  readonly reaction: Reaction;
  readonly problem: string | undefined;
}

/** Delivers a changed template's signal or script. Rejects only when it should be tried again. */
export async function react(reaction: Reaction, task: ReactingTask, signal: AbortSignal): Promise<ReactionOutcome> {
  try {
    if (reaction.mode === 'signal') await task.driver.signal(task.launch, reaction.signal, signal);
    return { reaction, problem: reaction.mode === 'script' ? await runScript(reaction, task, signal) : undefined };
  } catch (error) {
    if (error instanceof DriverUnavailable || signal.aborted) throw error;
    return { reaction, problem: messageOf(error) };
  }
}

export function afterReaction(record: TaskRecord, outcome: ReactionOutcome, plan: TaskPlan, now: Moment): TaskRecord {
  const { reaction } = outcome;
  const problem = outcome.problem && hideValues(outcome.problem, plan.variables);
  const told = (type: string, message: string): TaskRecord => withEvent(record, { type, message, atMs: now.wallMs });
  switch (reaction.mode) {
    case 'noop':
      return record;
    case 'restart':
      return orderRestart(record, { cause: 'is restarted, since a template has changed', isExcused: true }, now);
    case 'signal':
      if (problem) return told('Task hook failed', `Cannot send ${reaction.signal} for a changed template: ${problem}`);
      return told('Signaling', `Sent ${reaction.signal}, since a template has changed`);
    case 'script':
      if (!problem) return told('Task hook message', `Ran ${reaction.command}, since a template has changed`);
      if (reaction.failsOnError) return fail(record, `failed its change_script: ${problem}`, now.wallMs);
      return told('Task hook failed', `The task failed its change_script: ${problem}`);
  }
}

/** Resolves with what went wrong, if anything did. */
async function runScript(
  { command, args, timeoutMs }: Extract<Reaction, { mode: 'script' }>,
  { driver, launch, clock }: ReactingTask,
  signal: AbortSignal,
): Promise<string | undefined> {
  const timeout = new AbortController();
  const cancel = clock.after(timeoutMs, () => timeout.abort());
  try {
    const { exitCode, output } = await driver.exec(
      launch,
      [command, ...args],
      AbortSignal.any([signal, timeout.signal]),
    );
    return exitCode === 0 ? undefined : `it exited with code ${exitCode}${output.trim() && `: ${output.trim()}`}`;
  } catch (error) {
    if (!timeout.signal.aborted || error instanceof DriverUnavailable) throw error;
    return `it took over ${formatDuration(timeoutMs)}`;
  } finally {
    cancel();
  }
}
