import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import type { DriverConfig } from '@roost/shared/driver-config';
import type { Driver, Launch, LogOptions, TaskRef } from '../driver.ts';

export const never = new AbortController().signal;

export function launchIn<Config extends DriverConfig>(
  root: string,
  config: Config,
  rest: Partial<Launch<Config>> = {},
): Launch<Config> {
  const allocationId = randomUUID();
  const inside = (name: string) => path.join(root, allocationId, name);
  const folders = {
    task: inside('web'),
    alloc: inside('alloc'),
    local: inside('web/local'),
    secrets: inside('web/secrets'),
  };
  for (const folder of Object.values(folders)) mkdirSync(folder, { recursive: true });
  return {
    allocationId,
    task: 'web',
    config,
    fetched: {},
    env: {},
    owner: { namespace: 'default', jobId: 'site', jobName: 'site', group: 'front' },
    ports: [],
    hostAddress: '127.0.0.1',
    folders,
    resources: { cpuMhz: 100, memoryMiB: 64 },
    killTimeoutMs: 600_000,
    logs: { isEnabled: true, maxFiles: 2, maxFileSizeMiB: 1 },
    ...rest,
  };
}

export function recordingListener() {
  const heard = { tasks: [] as (TaskRef | undefined)[], fingerprints: 0 };
  return {
    heard,
    onTaskChange: (task?: TaskRef) => void heard.tasks.push(task),
    onFingerprintChange: () => void heard.fingerprints++,
  };
}

export async function readLogs(driver: Pick<Driver, 'logs'>, task: TaskRef, options: Partial<LogOptions> = {}) {
  const chunks = [];
  const all = { source: 'stdout', follow: false, origin: 'start', offsetBytes: 0, ...options } as const;
  for await (const chunk of driver.logs(task, all, never)) chunks.push(chunk);
  return Buffer.concat(chunks).toString();
}
