import { execFile } from 'node:child_process';
import { stat } from 'node:fs/promises';
import { promisify } from 'node:util';
import { earliestPlausibleMs } from '@roost/shared/clock';
import { formatDuration } from '@roost/shared/duration';
import { formatTime } from '@roost/shared/words';
import { type Finding, ok, problem, stepDeadlineMs, warning } from './finding.ts';
import type { Daemon } from './subject.ts';

export interface ClockFacts {
  readonly nowMs: number;
  /** When a data directory last changed. */
  readonly lastWriteMs: number;
  /** Absent where systemd cannot be asked. */
  readonly isSynchronised: boolean | undefined;
}

const useNtp = 'Have the clock set from the network: sudo timedatectl set-ntp true';
/** An HTTP date has whole seconds, and takes a while to arrive. */
const toleratedSkewMs = 10_000;

export async function checkClock(daemons: readonly Daemon[]): Promise<Finding[]> {
  const folders = await Promise.all(daemons.map(({ dataDir }) => stat(dataDir).catch(() => undefined)));
  const lastWriteMs = Math.max(0, ...folders.map((folder) => folder?.mtimeMs ?? 0));
  return [judgeClock({ isSynchronised: await askSystemd(), nowMs: Date.now(), lastWriteMs })];
}

export function judgeClock({ nowMs, lastWriteMs, isSynchronised }: ClockFacts): Finding {
  const reading = `This host's clock says ${formatTime(nowMs)}`;
  if (nowMs < earliestPlausibleMs) return problem(`${reading}, so registries' certificates will be refused.`, useNtp);
  if (lastWriteMs > nowMs + 60_000) {
    return warning(`${reading}, which is before its data was written, at ${formatTime(lastWriteMs)}.`, useNtp);
  }
  return isSynchronised === false ? warning(`${reading}, and nothing keeps it right.`, useNtp) : ok(`${reading}.`);
}

/** Nothing when the two agree. */
export function judgeSkew(server: string, serverNowMs: number, nowMs: number): Finding[] {
  const skewMs = Math.round((nowMs - serverNowMs) / 1000) * 1000;
  if (!(Math.abs(skewMs) > toleratedSkewMs)) return [];
  const gap = `${formatDuration(Math.abs(skewMs))} ${skewMs > 0 ? 'ahead of' : 'behind'}`;
  return [warning(`This host's clock is ${gap} that of ${server}.`, 'On both hosts: sudo timedatectl set-ntp true')];
}

async function askSystemd(): Promise<boolean | undefined> {
  const args = ['show', '--property=NTPSynchronized', '--value'];
  const answer = await promisify(execFile)('timedatectl', args, { timeout: stepDeadlineMs }).catch(() => undefined);
  return answer && answer.stdout.trim() === 'yes';
}
