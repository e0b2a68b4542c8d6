import { readFileSync } from 'node:fs';
import { systemCodeOf } from '@roost/shared/errors';
import { statFieldsOf } from '../process-table.ts';

/** Ids are reused, but within one boot no two processes share an id and a start time. */
export interface ProcessIdentity {
  readonly pid: number;
  readonly startTicks: number;
}

export function identify(pid: number): ProcessIdentity | undefined {
  try {
    return parseStat(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT' || systemCodeOf(error) === 'ESRCH') return undefined;
    throw error;
  }
}

/** Reads a line of /proc/PID/stat. A zombie counts as gone. */
export function parseStat(line: string): ProcessIdentity | undefined {
  const fields = statFieldsOf(line);
  const identity = { pid: Number.parseInt(line, 10), startTicks: Number(fields[19]) };
  return identity.pid > 1 && identity.startTicks >= 0 && fields[0] !== 'Z' ? identity : undefined;
}

export function isAlive(identity: ProcessIdentity): boolean {
  return identify(identity.pid)?.startTicks === identity.startTicks;
}

export function readBootId(): string {
  return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
}

/** Signals the group that this process leads or led, unless its id has passed to another process. */
export function signalGroup(leader: ProcessIdentity, signal: string): void {
  const holder = identify(leader.pid);
  if (holder && holder.startTicks !== leader.startTicks) return;
  // A task that has only just started does not lead a group yet.
  if (!deliver(-leader.pid, signal) && holder) deliver(leader.pid, signal);
}

function deliver(target: number, signal: string): boolean {
  try {
    return process.kill(target, signal);
  } catch (error) {
    if (systemCodeOf(error) === 'ESRCH') return false;
    throw error;
  }
}
