import { formatDuration } from '@roost/shared/duration';
import type { JobType, RestartPolicy, UpdatePolicy } from '@roost/shared/job';
import type { Block } from './block.ts';
import { defaultRestart, defaultUpdate, isBatch } from './defaults.ts';
import { isDefault, withoutUndefined } from './json-values.ts';
import { restartRules, updateRules } from './unused-fields.ts';

/** What one block sets, to be merged over the defaults and the block further out. */
interface Layer<Policy> {
  readonly block: Block;
  readonly values: Partial<Policy>;
}
export type UpdateLayer = Layer<UpdatePolicy>;
export type RestartLayer = Layer<RestartPolicy>;

export function readUpdate(parent: Block, type: JobType): UpdateLayer {
  const block = parent.block('Update');
  if (isBatch(type)) {
    // Nomad's server gives a batch job a block of zeros.
    if (!isDefault(parent.peek('Update'), {})) {
      parent.invalid('Update', `is not allowed in a ${type} job, which has no deployments.`, 'Remove the block.');
    }
    return { block, values: {} };
  }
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
  });
  if (type !== 'system' && values.newNodes === 'stable') block.invalid('NewNodes', 'applies only to system jobs.');
  block.finish(updateRules);
  return { block, values };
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
  if (progressDeadlineMs !== 0 && healthyDeadlineMs >= progressDeadlineMs) {
    const complaint = `(${deadline}) must be shorter than progress_deadline (${formatDuration(progressDeadlineMs)}).`;
    blame(job, group, 'healthyDeadlineMs', 'progressDeadlineMs').invalid('HealthyDeadline', complaint);
  }
  return update;
}

export function readRestart(parent: Block): RestartLayer {
  const block = parent.block('RestartPolicy');
  const values = withoutUndefined({
    attempts: block.integer('Attempts', 0),
    intervalMs: block.durationMs('Interval'),
    delayMs: block.durationMs('Delay'),
    mode: block.oneOf('Mode', ['fail', 'delay']),
  });
  block.finish(restartRules);
  return { block, values };
}

export function mergeRestart(type: JobType, group: RestartLayer, task: RestartLayer): RestartPolicy {
  const restart = { ...defaultRestart(type), ...group.values, ...task.values };
  const { attempts, intervalMs, delayMs } = restart;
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

/** The innermost block that sets one of the values that do not go together. */
function blame<Policy>(outer: Layer<Policy>, inner: Layer<Policy>, ...keys: (keyof Policy)[]): Block {
  return keys.some((key) => key in inner.values) ? inner.block : outer.block;
}
