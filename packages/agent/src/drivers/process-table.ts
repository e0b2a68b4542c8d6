import { readdirSync, readFileSync } from 'node:fs';

export interface ProcessRow {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
  /** Both with the time of the children that it has waited for. */
  readonly userMs: number;
  readonly systemMs: number;
}

/** /proc counts in hundredths of a second, whatever the kernel's own tick. */
const tickMs = 10;

export function listProcesses(): ProcessRow[] {
  return readdirSync('/proc').flatMap((name) => {
    const line = /^\d+$/.test(name) && readProcessFile(Number(name), 'stat');
    if (!line) return [];
    const fields = statFieldsOf(line);
    const at = (index: number): number => Number(fields[index]);
    const [userMs, systemMs] = [(at(11) + at(13)) * tickMs, (at(12) + at(14)) * tickMs];
    return [{ pid: Number(name), parent: at(1), session: at(3), userMs, systemMs }];
  });
}

/** What follows the name in a line of /proc/PID/stat. The name may itself hold spaces and brackets. */
export function statFieldsOf(line: string): string[] {
  return line.slice(line.lastIndexOf(')') + 2).split(' ');
}

/** Empty once the process has gone. */
export function readProcessFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

/** A shell gives each of its jobs a process group, so only the session holds them all. */
export function killSessions(leaders: readonly number[]): void {
  for (const { pid, session } of listProcesses()) {
    try {
      if (session > 1 && leaders.includes(session)) process.kill(pid, 'SIGKILL');
    } catch {
      // It has gone since, or is not ours to end.
    }
  }
}
