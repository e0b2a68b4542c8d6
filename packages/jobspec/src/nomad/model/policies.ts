import { formatDuration } from '@roost/shared/duration';
import { isBatch, type JobType, type Quantity, type RestartPolicy, type UpdatePolicy } from '@roost/shared/job';
import { withoutUndefined } from '../../optional.ts';
import type { Block } from './block.ts';
import { defaultRestart, defaultUpdate } from './defaults.ts';
import { blame, forbidBlock, type Layer } from './layer.ts';
import { restartRules, updateRules } from './unused-fields.ts';

export type UpdateLayer = Layer<UpdatePolicy>;
export type RestartLayer = Layer<RestartPolicy>;

export function readUpdate(parent: Block, type: JobType): UpdateLayer {
  const block = parent.block('Update');
  if (isBatch(type)) {
    forbidBlock(parent, 'Update', `a ${type} job, which has no deployments`);
    return { block, values: {} };
  }
  const strategy = block.oneOf('Strategy', ['rolling', 'recreate']);
  const values = withoutUndefined({
    maxParallel: block.integer('MaxParallel', 0),
    canary: block.integer('Canary', 0),
    healthCheck: block.oneOf('HealthCheck', ['checks', 'task_states', 'manual']),
    minHealthyTimeMs: block.durationMs('MinHealthyTime'),
    healthyDeadlineMs: block.durationMs('HealthyDeadline'),
    progressDeadlineMs: block.durationMs('ProgressDeadline'),
    autoPromote: block.flag('AutoPromote'),
    autoRevert: block.flag('AutoRevert'),
    newNodes: block.oneOf('NewNodes', ['wait', 'stable']),
    maxSurge: readQuantity(block, 'MaxSurge'),
    maxUnavailable: readQuantity(block, 'MaxUnavailable'),
    recreates: strategy && strategy === 'recreate',
    sharesVolumes: block.flag('SharedVolumes'),
  });
  if (type !== 'system' && values.newNodes === 'stable') block.invalid('NewNodes', 'applies only to system jobs.');
  if (type === 'system' && values.recreates) block.invalid('Strategy', '"recreate" applies only to service jobs.');
  if (type === 'system' && values.maxSurge?.amount)
    block.invalid('MaxSurge', 'applies only to service jobs: a node runs one allocation of a system job.');
  if (values.maxUnavailable?.unit === 'percent' && values.maxUnavailable.amount > 100)
    block.expected('MaxUnavailable', 'at most 100%');
  block.finish(updateRules);
  return { block, values };
}

function readQuantity(block: Block, key: string): Quantity | undefined {
  const value = block.take(key);
  if (value === undefined) return undefined;
  const [, digits, percent] = (typeof value !== 'object' && /^(\d{1,10})(%?)$/.exec(String(value))) || [];
  if (digits === undefined) return block.expected(key, 'a whole number, or a percentage such as "25%"');
  return { amount: Number(digits), unit: percent ? 'percent' : 'count' };
}

export function mergeUpdate(type: JobType, job: UpdateLayer, group: UpdateLayer): UpdatePolicy {
  const update = { ...defaultUpdate(type), ...job.values, ...group.values };
  const { canary, minHealthyTimeMs, healthyDeadlineMs, progressDeadlineMs } = update;
  if (type === 'system' && canary > 100) {
    const complaint = `is a percentage of the nodes in a system job, so it must be 0 to 100, but is ${canary}.`;
    blame(job, group, 'canary').invalid('Canary', complaint);
  }
  if (update.autoPromote && canary === 0) {
    const hint = 'Set canary, or remove auto_promote.';
    blame(job, group, 'autoPromote', 'canary').invalid('AutoPromote', 'has no canaries to promote.', hint);
  }
  const deadline = formatDuration(healthyDeadlineMs);
  if (minHealthyTimeMs >= healthyDeadlineMs) {
    const complaint = `(${formatDuration(minHealthyTimeMs)}) must be shorter than healthy_deadline (${deadline}).`;
    blame(job, group, 'minHealthyTimeMs', 'healthyDeadlineMs').invalid('MinHealthyTime', complaint);
  }
  // Nomad refuses equal deadlines too, but a Kubernetes manifest has only one for both.
  if (progressDeadlineMs !== 0 && healthyDeadlineMs > progressDeadlineMs) {
    const complaint = `(${deadline}) cannot be longer than progress_deadline (${formatDuration(progressDeadlineMs)}).`;
    blame(job, group, 'healthyDeadlineMs', 'progressDeadlineMs').invalid('HealthyDeadline', complaint);
  }
  checkPace(update, job, group);
  return update;
}

function checkPace(update: UpdatePolicy, job: UpdateLayer, group: UpdateLayer): void {
  const { recreates, maxSurge, maxUnavailable } = update;
  if (recreates && update.canary > 0) {
    const complaint = '"recreate" cannot go with canary: it stops every old allocation first.';
    blame(job, group, 'recreates', 'canary').invalid('Strategy', complaint, 'Remove one of them.');
  }
  if (!maxSurge && !maxUnavailable) return;
  const block = blame(job, group, 'maxSurge', 'maxUnavailable');
  const key = maxUnavailable ? 'MaxUnavailable' : 'MaxSurge';
  if (recreates || update.maxParallel === 0) {
    const cause = recreates ? 'strategy "recreate"' : 'max_parallel = 0';
    block.notice(key, `max_surge and max_unavailable have no effect: ${cause} replaces everything at once.`);
  } else if (!maxSurge?.amount && !maxUnavailable?.amount) {
    const complaint = `cannot be 0 while ${maxUnavailable ? 'max_surge' : 'max_unavailable'} is 0 or unset.`;
    block.invalid(key, complaint, 'Raise one of them, or nothing could ever be replaced.');
  }
}

export function readRestart(parent: Block): RestartLayer {
  const block = parent.block('RestartPolicy');
  const values = withoutUndefined({
    attempts: block.integer('Attempts', 0),
    intervalMs: block.durationMs('Interval'),
    delayMs: block.durationMs('Delay'),
    mode: block.oneOf('Mode', ['fail', 'delay']),
    maxDelayMs: block.durationMs('MaxDelay'),
  });
  block.finish(restartRules);
  return { block, values };
}

export function mergeRestart(type: JobType, group: RestartLayer, task: RestartLayer): RestartPolicy {
  const restart = { ...defaultRestart(type), ...group.values, ...task.values };
  const { attempts, intervalMs, delayMs } = restart;
  if (restart.maxDelayMs !== undefined) {
    if (restart.maxDelayMs < delayMs)
      blame(group, task, 'maxDelayMs', 'delayMs').expected('MaxDelay', `at least delay (${formatDuration(delayMs)})`);
    // Nomad's rules below are about a constant delay.
    return restart;
  }
  if (attempts === 0 && restart.mode === 'delay') {
    const hint = 'Use mode "fail" to never restart, or allow an attempt.';
    blame(group, task, 'attempts', 'mode').invalid('Attempts', 'cannot be 0 with mode "delay".', hint);
  }
  if (intervalMs < 5000) blame(group, task, 'intervalMs').expected('Interval', 'at least 5s');
  else if (attempts * delayMs > intervalMs) {
    const complaint = `(${formatDuration(intervalMs)}) has no room for ${attempts} attempts ${formatDuration(delayMs)} apart.`;
    const hint = 'Lengthen interval, or lower attempts or delay.';
    blame(group, task, 'attempts', 'delayMs', 'intervalMs').invalid('Interval', complaint, hint);
  }
  return restart;
}
