import type { Group, Job, Task, UpdatePolicy } from '@roost/shared/job';
import type { NodeFacts } from '@roost/shared/node';

export function nodeFacts(name: string, facts: Partial<NodeFacts> = {}): NodeFacts {
  return {
    name,
    datacenter: 'dc1',
    pool: 'default',
    class: '',
    address: '127.0.0.1',
    agentVersion: '0.0.0',
    meta: {},
    attributes: { 'kernel.name': 'linux' },
    drivers: { docker: { isDetected: true, isHealthy: true, description: '' } },
    consents: [],
    total: { cpuMhz: 4000, memoryMiB: 1024 },
    diskMiB: 10_000,
    reserved: { cpuMhz: 0, memoryMiB: 0 },
    reservedPorts: [],
    dynamicPorts: { min: 20_000, max: 32_000 },
    ...facts,
  };
}

export interface GroupOptions extends Partial<UpdatePolicy> {
  image?: string;
  memoryMiB?: number;
  group?: Partial<Group>;
  task?: Partial<Task>;
}

export function groupOf(name: string, options: GroupOptions = {}): Group {
  const { image = 'app:1', memoryMiB = 64, group, task, ...update } = options;
  return {
    name,
    count: 1,
    meta: {},
    constraints: [],
    ports: [],
    services: [],
    update: {
      maxParallel: 1,
      canary: 0,
      healthCheck: 'checks',
      minHealthyTimeMs: 2000,
      healthyDeadlineMs: 20_000,
      progressDeadlineMs: 600_000,
      autoPromote: false,
      autoRevert: false,
      newNodes: 'wait',
      ...update,
    },
    tasks: [
      {
        name,
        config: { driver: 'docker', image },
        env: {},
        meta: {},
        constraints: [],
        resources: { cpuMhz: 100, memoryMiB },
        restart: { attempts: 0, intervalMs: 60_000, delayMs: 1000, mode: 'fail' },
        killTimeoutMs: 5000,
        logs: { isEnabled: true, maxFiles: 2, maxFileSizeMiB: 1 },
        services: [],
        ...task,
      },
    ],
    ...group,
  };
}

export function systemJob(id: string, { job, ...options }: GroupOptions & { job?: Partial<Job> } = {}): Job {
  return {
    namespace: 'default',
    id,
    name: id,
    type: 'system',
    priority: 50,
    datacenters: ['*'],
    nodePool: 'default',
    meta: {},
    constraints: [],
    groups: [groupOf('main', options)],
    keptFields: [],
    ...job,
  };
}

export interface ServiceOptions extends GroupOptions {
  count?: number;
  job?: Partial<Job>;
}

export function serviceJob(id: string, { count = 1, job, group, ...options }: ServiceOptions = {}): Job {
  const policies: Partial<Group> = {
    reschedule: {
      isUnlimited: true,
      attempts: 0,
      intervalMs: 0,
      delayMs: 5000,
      delayFunction: 'exponential',
      maxDelayMs: 20_000,
    },
    migrate: { maxParallel: 1, healthCheck: 'checks', minHealthyTimeMs: 3000, healthyDeadlineMs: 20_000 },
  };
  return systemJob(id, { ...options, group: { count, ...policies, ...group }, job: { type: 'service', ...job } });
}

export function spreadOver(attribute: string, targets: Record<string, number> = {}): Partial<Job> {
  return {
    spreads: [
      { attribute, weight: 50, targets: Object.entries(targets).map(([value, percent]) => ({ value, percent })) },
    ],
  };
}
