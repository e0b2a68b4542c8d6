import { mkdir, open, rmdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { type Data, milliseconds, wholeNumber } from '@roost/shared/data';
import { writeDurably } from '@roost/shared/durable-file';
import { systemCodeOf } from '@roost/shared/errors';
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
export type RunHeader = Data<typeof headerSchema>;

const headerLineSchema = v.pipe(v.string(), v.parseJson(), headerSchema);

export async function beginRun(folder: string, header: RunHeader): Promise<void> {
  const file = path.join(folder, runFileName);
  await clearFolderAt(file);
  await writeDurably(file, `${JSON.stringify(header)}\n`);
}

/** In place, since the supervisor has the file open to add the exit code. */
export async function rewriteRun(folder: string, header: RunHeader, mainStat: string): Promise<void> {
  const file = path.join(folder, runFileName);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await clearFolderAt(file);
  await writeFile(file, `${JSON.stringify(header)}\npid ${mainStat}\n`, { mode: 0o600 });
}

async function clearFolderAt(file: string): Promise<void> {
  await Promise.allSettled([rmdir(file)]);
}

/** Nothing if the file is missing or damaged. */
export async function readRun(folder: string): Promise<Run | undefined> {
  const file = await unlessMissing(open(path.join(folder, runFileName)));
  if (!file) return undefined;
  try {
    const text = await file.readFile('utf8');
    const header = v.safeParse(headerLineSchema, text.slice(0, text.indexOf('\n')));
    if (!header.success) return undefined;
    const stat = /\npid (.+)\n/.exec(text)?.[1];
    const exitCode = /\nexit (\d+)\n/.exec(text)?.[1];
    return {
      ...header.output,
      main: stat === undefined ? undefined : parseStat(stat),
      exitCode: exitCode === undefined ? undefined : Number(exitCode),
      changedAtMs: (await file.stat()).mtimeMs,
    };
  } catch (error) {
    if (systemCodeOf(error) === 'EISDIR' || systemCodeOf(error) === 'EIO') return undefined;
    throw error;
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
