import { readlinkSync } from 'node:fs';
import path from 'node:path';
import { listProcesses, readProcessFile } from '../process-table.ts';
import { identify } from './processes.ts';
import type { RunHeader } from './run-file.ts';

export interface LiveRun {
  /** The name of the task's folder. */
  readonly key: string;
  readonly header: RunHeader;
  /** The task's /proc/PID/stat. */
  readonly mainStat: string;
}

type Terms = Pick<RunHeader, 'startedAtMs' | 'killSignal' | 'killTimeoutMs'>;

const supervisorName = 'roost-task';

/** They repeat the run file's header, so that the kernel holds a copy that no disk can damage. */
export function supervisorArguments(key: string, { startedAtMs, killSignal, killTimeoutMs }: Terms): string[] {
  return ['-s', supervisorName, key, String(startedAtMs), killSignal, String(killTimeoutMs)];
}

/** The runs under way in a driver's folder, according to the kernel alone. */
export function findLiveRuns(realStateDir: string, bootId: string): LiveRun[] {
  // A supervisor leads a session, and so does its task but none of its other children.
  const leaders = listProcesses().filter(({ pid, session }) => pid === session);
  return leaders.flatMap(({ pid, parent }) => {
    const [, , name, key = '', startedAt, killSignal, killTimeout] = readProcessFile(parent, 'cmdline').split('\0');
    if (name !== supervisorName || !killSignal || !isOursIn(parent, path.join(realStateDir, key))) return [];
    const [supervisor, mainStat] = [identify(parent), readProcessFile(pid, 'stat').trim()];
    if (!supervisor || !mainStat) return [];
    const terms = { startedAtMs: Number(startedAt), killSignal, killTimeoutMs: Number(killTimeout) };
    return [{ key, mainStat, header: { format: 1, bootId, supervisor, ...terms } as const }];
  });
}

function isOursIn(pid: number, folder: string): boolean {
  const uid = /^Uid:\s+(\d+)/m.exec(readProcessFile(pid, 'status'))?.[1];
  try {
    return (
      Number(uid) === process.getuid?.() && readlinkSync(`/proc/${pid}/cwd`).replace(/ \(deleted\)$/, '') === folder
    );
  } catch {
    // It has gone since.
    return false;
  }
}
