import { listProcesses, readProcessFile } from '../process-table.ts';
import type { UsageSample } from '../usage-sample.ts';

/** Sums the processes in the session that a task's main process leads. */
export function sampleSession(leader: number): UsageSample {
  const sample = { userMs: 0, systemMs: 0, residentBytes: 0 };
  for (const { pid, session, userMs, systemMs } of listProcesses()) {
    if (session !== leader) continue;
    sample.userMs += userMs;
    sample.systemMs += systemMs;
    sample.residentBytes += Number(/^VmRSS:\s+(\d+)/m.exec(readProcessFile(pid, 'status'))?.[1] ?? 0) * 1024;
  }
  return sample;
}
