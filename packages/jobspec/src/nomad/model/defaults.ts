import {
  isBatch,
  type JobType,
  type MigratePolicy,
  type ReschedulePolicy,
  type RestartPolicy,
  type UpdatePolicy,
} from '@roost/shared/job';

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

export const defaultMigrate: MigratePolicy = {
  maxParallel: 1,
  healthCheck: 'checks',
  minHealthyTimeMs: 10_000,
  healthyDeadlineMs: 300_000,
};

export function defaultReschedule(type: JobType): ReschedulePolicy {
  return isBatch(type)
    ? {
        isUnlimited: false,
        attempts: 1,
        intervalMs: 86_400_000,
        delayMs: 5000,
        delayFunction: 'constant',
        maxDelayMs: 0,
      }
    : {
        isUnlimited: true,
        attempts: 0,
        intervalMs: 0,
        delayMs: 30_000,
        delayFunction: 'exponential',
        maxDelayMs: 3_600_000,
      };
}
