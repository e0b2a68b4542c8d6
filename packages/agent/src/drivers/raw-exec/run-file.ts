import { open } from 'node:fs/promises';
import path from 'node:path';
import { type Data, milliseconds, wholeNumber } from '@roost/shared/data';
import { writeDurably } from '@roost/shared/durable-file';
import * as v from 'valibot';
import type { Observation } from '../driver.ts';
import { unlessMissing } from '../missing-file.ts';
import { isAlive, type ProcessIdentity, parseStat } from './processes.ts';

/**
 * One start of a task, kept in one file. The agent writes the first line before the task may start. The supervisor
 * appends `pid <the task's /proc/self/stat>` and later `exit <code>`.
 */
export interface Run extends RunHeader {
  readonly main: ProcessIdentity | undefined;
  readonly exitCode: number | undefined;
  readonly changedAtMs: number;
}

export const runFileName = 'run';

const headerSchema = v.object({
  format: v.literal(1),
  bootId: v.string(),
  supervisor: v.object({ pid: wholeNumber, startTicks: wholeNumber }),
  startedAtMs: milliseconds,
  killSignal: v.string(),
  killTimeoutMs: milliseconds,
});
type RunHeader = Data<typeof headerSchema>;

export function beginRun(folder: string, header: RunHeader): Promise<void> {
  return writeDurably(path.join(folder, runFileName), `${JSON.stringify(header)}\n`);
}

export async function readRun(folder: string): Promise<Run | undefined> {
  const file = await unlessMissing(open(path.join(folder, runFileName)));
  if (!file) return undefined;
  try {
    const text = await file.readFile('utf8');
    const stat = /\npid (.+)\n/.exec(text)?.[1];
    const exitCode = /\nexit (\d+)\n/.exec(text)?.[1];
    return {
      ...v.parse(headerSchema, JSON.parse(text.slice(0, text.indexOf('\n')))),
      main: stat === undefined ? undefined : parseStat(stat),
      exitCode: exitCode === undefined ? undefined : Number(exitCode),
      changedAtMs: (await file.stat()).mtimeMs,
    };
  } finally {
    await file.close();
  }
}

export function isRunning(run: Run, bootId: string): boolean {
  if (run.exitCode !== undefined || run.bootId !== bootId) return false;
  return isAlive(run.supervisor) || (run.main !== undefined && isAlive(run.main));
}

/** Death by SIGHUP, SIGKILL or SIGTERM, which is how a host that shuts down ends its processes. */
const shutdownExitCodes = [129, 137, 143];
const unknownExitCode = 255;

export function describeExit(run: Run, bootId: string): Observation {
  return {
    state: 'exited',
    startedAtMs: run.startedAtMs,
    finishedAtMs: Math.max(run.startedAtMs, Math.round(run.changedAtMs)),
    exitCode: run.exitCode ?? unknownExitCode,
    isOutOfMemory: false,
    wasInterrupted: run.exitCode === undefined || (run.bootId !== bootId && shutdownExitCodes.includes(run.exitCode)),
  };
}
