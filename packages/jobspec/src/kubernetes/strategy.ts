import type { Quantity, UpdatePolicy } from '@roost/shared/job';
import { defaultUpdate } from '../nomad/model/defaults.ts';
import { type Fields, maxInt32 } from './fields.ts';
import { scalarOf } from './tree.ts';

const none: Quantity = { amount: 0, unit: 'count' };
const one: Quantity = { amount: 1, unit: 'count' };
const quarter: Quantity = { amount: 25, unit: 'percent' };
/** Stands for "never" as a healthy deadline. A timer holds little more. */
export const longestWaitMs = 24 * 86_400_000;

export function readDeploymentUpdate(spec: Fields, apiVersion: string): UpdatePolicy {
  const isExtension = apiVersion === 'extensions/v1beta1';
  const deadlineSeconds = spec.integer('progressDeadlineSeconds', 1) ?? (isExtension ? maxInt32 : 600);
  const timing = readTiming(spec, deadlineSeconds);
  const strategy = spec.child('strategy');
  if (strategy.oneOf('type', ['RollingUpdate', 'Recreate']) !== 'Recreate') {
    const byDefault = isExtension ? one : quarter;
    return { ...timing, ...readPace(strategy.child('rollingUpdate'), byDefault, byDefault) };
  }
  if (strategy.has('rollingUpdate')) strategy.invalid('rollingUpdate', 'cannot stand beside the type Recreate.');
  return { ...timing, recreates: true };
}

export function readDaemonSetUpdate(spec: Fields, apiVersion: string): UpdatePolicy {
  const strategy = spec.child('updateStrategy');
  const type = strategy.oneOf('type', ['RollingUpdate', 'OnDelete']);
  if (type === 'OnDelete') strategy.unsupported('type', 'updates that wait for a delete', 'Use RollingUpdate.');
  if (type === undefined && apiVersion === 'extensions/v1beta1') {
    strategy.notice('type', `is RollingUpdate in Roost, though ${apiVersion} has OnDelete as its default.`);
  }
  const rolling = strategy.child('rollingUpdate');
  const { maxSurge, maxUnavailable } = readPace(rolling, none, one);
  if (maxSurge.amount > 0) rolling.notice('maxSurge', 'only sets the pace: on each node the old pod stops first.');
  return { ...readTiming(spec, maxInt32), maxUnavailable: maxUnavailable.amount > 0 ? maxUnavailable : maxSurge };
}

/** No two pods of one name ever run at once. */
export function readStatefulSetUpdate(spec: Fields): UpdatePolicy {
  const strategy = spec.child('updateStrategy');
  if (strategy.oneOf('type', ['RollingUpdate', 'OnDelete']) === 'OnDelete') {
    strategy.ignore('type', 'an apply that changes the pod replaces it');
  }
  const rolling = strategy.child('rollingUpdate');
  readShare(rolling, 'maxUnavailable');
  if (rolling.integer('partition', 0)) rolling.unsupported('partition', 'holding an update back', 'Remove it.');
  return { ...readTiming(spec, maxInt32), recreates: true };
}

/** Kubernetes never gives up on a pod for being unready, so it has as long as the whole rollout. */
function readTiming(spec: Fields, deadlineSeconds: number): UpdatePolicy {
  const minReadySeconds = spec.integer('minReadySeconds', 0) ?? 0;
  if (minReadySeconds >= deadlineSeconds) {
    spec.invalid('minReadySeconds', `must be less than progressDeadlineSeconds, which is ${deadlineSeconds}.`);
  }
  const deadlineMs = Math.min(1000 * deadlineSeconds, longestWaitMs);
  return {
    ...defaultUpdate('service'),
    minHealthyTimeMs: 1000 * minReadySeconds,
    healthyDeadlineMs: deadlineMs,
    progressDeadlineMs: deadlineMs,
  };
}

function readPace(rolling: Fields, surge: Quantity, unavailable: Quantity): Record<`max${Side}`, Quantity> {
  const maxSurge = readShare(rolling, 'maxSurge') ?? surge;
  const maxUnavailable = readShare(rolling, 'maxUnavailable') ?? unavailable;
  if (maxUnavailable.unit === 'percent' && maxUnavailable.amount > 100) {
    rolling.invalid('maxUnavailable', 'cannot be more than 100%.');
  }
  if (maxSurge.amount === 0 && maxUnavailable.amount === 0) {
    rolling.invalid('maxUnavailable', 'cannot be 0 when maxSurge is 0: no pod could ever be replaced.');
  }
  return { maxSurge, maxUnavailable };
}

type Side = 'Surge' | 'Unavailable';

export function readShare(fields: Fields, key: string): Quantity | undefined {
  const value = scalarOf(fields.take(key));
  if (typeof value === 'string') {
    if (/^\d{1,9}%$/.test(value)) return { amount: Number.parseInt(value, 10), unit: 'percent' };
    return fields.invalid(key, 'must be a whole number without quotes, or a percentage such as 25%.');
  }
  const amount = fields.integer(key, 0);
  return amount === undefined ? undefined : { amount, unit: 'count' };
}
