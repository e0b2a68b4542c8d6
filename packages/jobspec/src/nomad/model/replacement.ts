import { formatDuration } from '@roost/shared/duration';
import {
  type DisconnectPolicy,
  isSystem,
  type JobType,
  type MigratePolicy,
  type ReschedulePolicy,
} from '@roost/shared/job';
import { withoutUndefined } from '../../optional.ts';
import type { Block } from './block.ts';
import { defaultMigrate, defaultReschedule } from './defaults.ts';
import { blame, forbidBlock, type Layer } from './layer.ts';

// How an allocation is replaced when it fails, when its node is drained, and when its node is out of touch.

export type RescheduleLayer = Layer<ReschedulePolicy>;
export type MigrateLayer = Layer<MigratePolicy>;

/** A job and a group have different keys for it. */
export function readReschedule(parent: Block, key: string, type: JobType): RescheduleLayer {
  const block = parent.block(key);
  if (isSystem(type)) {
    forbidBlock(parent, key, `a ${type} job, whose work cannot move to another node`);
    return { block, values: {} };
  }
  const values = withoutUndefined({
    isUnlimited: block.flag('Unlimited'),
    attempts: block.integer('Attempts', 0),
    intervalMs: block.durationMs('Interval'),
    delayMs: block.durationMs('Delay'),
    delayFunction: block.oneOf('DelayFunction', ['constant', 'exponential', 'fibonacci']),
    maxDelayMs: block.durationMs('MaxDelay'),
  });
  block.finish();
  return { block, values };
}

export function mergeReschedule(
  type: JobType,
  job: RescheduleLayer,
  group: RescheduleLayer,
): ReschedulePolicy | undefined {
  if (isSystem(type)) return undefined;
  const policy = { ...defaultReschedule(type), ...job.values, ...group.values };
  const { isUnlimited, attempts, intervalMs, delayMs, maxDelayMs } = policy;
  if (!isUnlimited && attempts === 0) return policy;
  if (delayMs < 5000) blame(job, group, 'delayMs').expected('Delay', 'at least 5s');
  if (policy.delayFunction !== 'constant' && maxDelayMs < delayMs) {
    const expectation = `at least delay (${formatDuration(delayMs)}) when the delay grows`;
    blame(job, group, 'maxDelayMs', 'delayMs', 'delayFunction').expected('MaxDelay', expectation);
  }
  if (isUnlimited && attempts > 0) {
    const complaint = `(${attempts}) contradicts unlimited = true.`;
    const hint = 'Set unlimited = false, or attempts = 0.';
    blame(job, group, 'attempts', 'isUnlimited').invalid('Attempts', complaint, hint);
  }
  const neededMs = Math.max(15_000, shortestIntervalMs(policy));
  if (!isUnlimited && intervalMs < neededMs) {
    const expectation = `at least ${formatDuration(neededMs)} to have room for its attempts`;
    blame(job, group, 'intervalMs', 'attempts', 'delayMs').expected('Interval', expectation);
  }
  return policy;
}

/** Nomad asks for room for all constant delays, but only for the last one of those that grow. */
function shortestIntervalMs({ attempts, delayMs, delayFunction, maxDelayMs }: ReschedulePolicy): number {
  if (delayFunction === 'constant') return attempts * delayMs;
  let [previousMs, lastMs] = [0, delayMs];
  for (let attempt = 1; attempt < attempts && lastMs > 0 && lastMs < maxDelayMs; attempt++) {
    [previousMs, lastMs] = [lastMs, lastMs + (delayFunction === 'fibonacci' ? previousMs : lastMs)];
  }
  return Math.min(lastMs, maxDelayMs);
}

export function readMigrate(parent: Block, type: JobType): MigrateLayer {
  const block = parent.block('Migrate');
  if (type !== 'service') {
    forbidBlock(parent, 'Migrate', `a ${type} job, since a drain moves only services`);
    return { block, values: {} };
  }
  const values = withoutUndefined({
    maxParallel: block.integer('MaxParallel', 0),
    healthCheck: block.oneOf('HealthCheck', ['checks', 'task_states']),
    minHealthyTimeMs: block.durationMs('MinHealthyTime'),
    healthyDeadlineMs: block.durationMs('HealthyDeadline'),
  });
  block.finish();
  return { block, values };
}

export function mergeMigrate(type: JobType, job: MigrateLayer, group: MigrateLayer): MigratePolicy | undefined {
  if (type !== 'service') return undefined;
  const policy = { ...defaultMigrate, ...job.values, ...group.values };
  if (policy.minHealthyTimeMs > policy.healthyDeadlineMs) {
    const expectation = `at most healthy_deadline (${formatDuration(policy.healthyDeadlineMs)})`;
    blame(job, group, 'minHealthyTimeMs', 'healthyDeadlineMs').expected('MinHealthyTime', expectation);
  }
  return policy;
}

export function readDisconnect(group: Block, type: JobType): DisconnectPolicy | undefined {
  const block = group.optionalBlock('Disconnect');
  if (!block) return undefined;
  const policy = withoutUndefined({
    lostAfterMs: block.durationMs('LostAfter') ?? 0,
    replaces: block.flag('Replace') ?? true,
    reconcile:
      block.oneOf('Reconcile', ['best_score', 'keep_original', 'keep_replacement', 'longest_running']) ?? 'best_score',
    stopOnAgentAfterMs: block.durationMs('StopOnClientAfter') || undefined,
  });
  if (policy.stopOnAgentAfterMs !== undefined) {
    if (isSystem(type)) block.invalid('StopOnClientAfter', 'applies only to service and batch jobs.');
    if (policy.lostAfterMs > 0) block.invalid('StopOnClientAfter', 'cannot go with lost_after.', 'Remove one of them.');
  }
  block.finish();
  return policy;
}
