import { backoffMs } from '@roost/shared/clock';
import type { RestartPolicy } from '@roost/shared/job';
import type { TaskRecord } from './records.ts';

export const longestOfflineDelayMs = 5 * 60_000;
const firstOfflineDelayMs = 5000;
const jitterShare = 0.25;

type History = Pick<TaskRecord, 'interval' | 'offlineRetries'>;

export type RestartDecision =
  | { readonly kind: 'fail' }
  | {
      readonly kind: 'within-policy' | 'next-interval' | 'offline';
      readonly delayMs: number;
      readonly history: History;
    };

export interface RestartCircumstances {
  readonly policy: RestartPolicy;
  readonly isConnected: boolean;
  readonly steadyMs: number;
  /** From 0 up to 1. */
  readonly jitter: number;
}

/** With `attempts = 2`, the first and second failure in an interval restart the task, and `mode` decides the third. */
export function decideRestart(history: History, circumstances: RestartCircumstances): RestartDecision {
  const { policy, steadyMs, jitter } = circumstances;
  const { startedAtMs, attempts } = currentInterval(history, circumstances);
  const used = { interval: { startedAtMs, attempts: attempts + 1 }, offlineRetries: history.offlineRetries };
  if (attempts < policy.attempts) {
    return { kind: 'within-policy', delayMs: Math.round(policy.delayMs * (1 + jitterShare * jitter)), history: used };
  }
  if (policy.mode === 'delay') {
    const delayMs = Math.max(startedAtMs + policy.intervalMs - steadyMs, policy.delayMs);
    return { kind: 'next-interval', delayMs, history: used };
  }
  return giveUp(used, circumstances.isConnected);
}

/** A server answers a failure with a new allocation. Without one, nobody else will try again. */
export function giveUp({ interval, offlineRetries }: History, isConnected: boolean): RestartDecision {
  if (isConnected) return { kind: 'fail' };
  const delayMs = backoffMs(offlineRetries, firstOfflineDelayMs, longestOfflineDelayMs);
  return { kind: 'offline', delayMs, history: { interval, offlineRetries: offlineRetries + 1 } };
}

function currentInterval(
  { interval }: History,
  { policy, steadyMs }: RestartCircumstances,
): NonNullable<History['interval']> {
  // An interval lies in the future on a host that has booted with no idea of the date.
  const isCurrent = interval && steadyMs >= interval.startedAtMs && steadyMs < interval.startedAtMs + policy.intervalMs;
  return isCurrent ? interval : { startedAtMs: steadyMs, attempts: 0 };
}
