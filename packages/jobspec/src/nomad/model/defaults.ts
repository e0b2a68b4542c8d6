import type { JsonObject } from '@roost/shared/data';
import type { JobType, RestartPolicy, UpdatePolicy } from '@roost/shared/job';

export function isBatch(type: JobType): boolean {
  return type === 'batch' || type === 'sysbatch';
}

export function isSystem(type: JobType): boolean {
  return type === 'system' || type === 'sysbatch';
}

export function defaultUpdate(type: JobType): UpdatePolicy {
  return {
    // Work that ends by itself has no deployments.
    maxParallel: isBatch(type) ? 0 : 1,
    canary: 0,
    healthCheck: 'checks',
    minHealthyTimeMs: 10_000,
    healthyDeadlineMs: 300_000,
    progressDeadlineMs: 600_000,
    autoPromote: false,
    autoRevert: false,
    newNodes: 'wait',
  };
}

export function defaultRestart(type: JobType): RestartPolicy {
  return isBatch(type)
    ? { attempts: 3, intervalMs: 86_400_000, delayMs: 15_000, mode: 'fail' }
    : { attempts: 2, intervalMs: 1_800_000, delayMs: 15_000, mode: 'fail' };
}

export const defaultStaggerNs = 30e9;

export const defaultMigrate: JsonObject = {
  MaxParallel: 1,
  HealthCheck: 'checks',
  MinHealthyTime: 10e9,
  HealthyDeadline: 300e9,
};

export function defaultReschedule(type: JobType): JsonObject {
  const never = { Attempts: 0, Interval: 0, Delay: 0, DelayFunction: '', MaxDelay: 0, Unlimited: false };
  if (isSystem(type)) return never;
  return type === 'batch'
    ? { ...never, Attempts: 1, Interval: 86_400e9, Delay: 5e9, DelayFunction: 'constant' }
    : { ...never, Delay: 30e9, DelayFunction: 'exponential', MaxDelay: 3600e9, Unlimited: true };
}
