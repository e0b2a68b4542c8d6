import { randomUUID } from 'node:crypto';
import type { Assignment } from '@roost/shared/allocation';
import type { Group, JobType, Task, UpdatePolicy } from '@roost/shared/job';
import type { NodeFacts } from '@roost/shared/node';
import type { Check, Service } from '@roost/shared/service';

export const noRestarts = { attempts: 0, intervalMs: 3_600_000, delayMs: 1000, mode: 'fail' } as const;

export function task(patch: Partial<Task> & { image?: string } = {}): Task {
  const { image = 'dns:1', ...rest } = patch;
  return {
    name: 'main',
    config: { driver: 'docker', image },
    env: {},
    meta: {},
    constraints: [],
    resources: { cpuMhz: 100, memoryMiB: 300 },
    restart: { attempts: 2, intervalMs: 30 * 60_000, delayMs: 15_000, mode: 'fail' },
    killTimeoutMs: 5000,
    logs: { isEnabled: true, maxFiles: 10, maxFileSizeMiB: 10 },
    services: [],
    ...rest,
  };
}

export function shellTask(script: string, patch: Partial<Task> = {}): Task {
  return task({ config: { driver: 'raw_exec', command: '/bin/sh', args: ['-c', script] }, ...patch });
}

export type AssignmentPatch = Partial<Omit<Assignment, 'group'>> &
  Partial<Pick<Group, 'tasks' | 'services' | 'meta'>> & {
    update?: Partial<UpdatePolicy>;
    group?: Partial<Group>;
    type?: JobType;
  };

export function assignment(patch: AssignmentPatch = {}): Assignment {
  const { tasks = [task()], services = [], meta = {}, update, group, type = 'system', ...rest } = patch;
  const policy: UpdatePolicy = {
    maxParallel: 1,
    canary: 0,
    healthCheck: 'checks',
    minHealthyTimeMs: 10_000,
    healthyDeadlineMs: 300_000,
    progressDeadlineMs: 600_000,
    autoPromote: false,
    autoRevert: false,
    newNodes: 'wait',
    ...update,
  };
  return {
    id: randomUUID(),
    intent: 'run',
    startAfter: [],
    job: { namespace: 'default', id: 'dns', name: 'dns', type, version: 0, meta: {} },
    group: { name: 'server', count: 1, meta, constraints: [], update: policy, ports: [], services, tasks, ...group },
    index: 0,
    ports: [],
    digests: {},
    resolvesTags: false,
    trial: 0,
    ...rest,
  };
}

export function httpCheck(patch: Partial<Extract<Check, { type: 'http' }>> = {}): Extract<Check, { type: 'http' }> {
  return {
    type: 'http',
    name: 'ready',
    port: '',
    addressMode: 'auto',
    intervalMs: 30_000,
    timeoutMs: 2000,
    onUpdate: 'require_healthy',
    protocol: 'http',
    method: '',
    path: '/ready',
    headers: [],
    body: '',
    tlsSkipVerify: false,
    tlsServerName: '',
    ...patch,
  };
}

export function service(...checks: Check[]): Service {
  return { name: 'web', port: 'http', addressMode: 'auto', checks };
}

export const piNode: NodeFacts & { id: string } = {
  id: '00000000-0000-4000-8000-000000000001',
  name: 'pi-1',
  datacenter: 'dc1',
  pool: 'default',
  class: '',
  address: '127.0.0.1',
  agentVersion: '0',
  meta: { rack: 'r2', disk: '/mnt/disk' },
  attributes: { 'cpu.arch': 'arm64' },
  drivers: {},
  consents: [],
  total: { cpuMhz: 4000, memoryMiB: 4096 },
  diskMiB: 0,
  reserved: { cpuMhz: 0, memoryMiB: 0 },
  reservedPorts: [],
  dynamicPorts: { min: 20_000, max: 32_000 },
};
