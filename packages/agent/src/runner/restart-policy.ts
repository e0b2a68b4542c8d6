import { backoffMs } from '@roost/shared/clock';
import type { RestartPolicy } from '@roost/shared/job';
import type { TaskRecord } from './records.ts';

const longestOfflineDelayMs = 5 * 60_000;
const firstOfflineDelayMs = 5000;
const jitterShare = 0.25;
/** Keeps the power finite, since 0 times infinity is no number. */
const mostDoublings = 64;

type History = Pick<TaskRecord, 'interval' | 'offlineRetries' | 'restartsInARow'>;

export type RestartDecision =
  | { readonly kind: 'fail' }
  | {
      readonly kind: 'within-policy' | 'next-interval' | 'offline';
      readonly delayMs: number;
      readonly history: History;
    };

export interface RestartCircumstances {
  readonly policy: RestartPolicy;
  /** No server can be reached, and the task is of a kind that should not stay down. */
  readonly mustKeepTrying: boolean;
  readonly steadyMs: number;
  /** From 0 up to 1. */
  readonly jitter: number;
}

/** With `attempts = 2`, the first and second failure in an interval restart the task, and `mode` decides the third. */
export function decideRestart(history: History, circumstances: RestartCircumstances): RestartDecision {
  const { policy, steadyMs, jitter } = circumstances;
  const { startedAtMs, attempts } = currentInterval(history, circumstances);
  const used = { interval: { startedAtMs, attempts: attempts + 1 }, offlineRetries: history.offlineRetries };
  // A delay that doubles is a brake of its own, so mode "delay" then needs no count of attempts.
  if (attempts < policy.attempts || (policy.mode === 'delay' && policy.maxDelayMs !== undefined)) {
    const { restartsInARow = 0 } = history;
    const firstMs = policy.delayMs * (1 + jitterShare * jitter);
    const delayMs =
      policy.maxDelayMs === undefined
        ? firstMs
        : backoffMs(Math.min(restartsInARow, mostDoublings), firstMs, policy.maxDelayMs);
    return {
      kind: 'within-policy',
      delayMs: Math.round(delayMs),
      history: { ...used, restartsInARow: restartsInARow + 1 },
    };
  }
  if (policy.mode === 'delay') {
    const delayMs = Math.max(startedAtMs + policy.intervalMs - steadyMs, policy.delayMs);
    return { kind: 'next-interval', delayMs, history: used };
  }
  return giveUp(used, circumstances.mustKeepTrying);
}

/** A server answers a failure with a new allocation. Without one, nobody else will try again. */
export function giveUp({ interval, offlineRetries }: History, mustKeepTrying: boolean): RestartDecision {
  if (!mustKeepTrying) return { kind: 'fail' };
  const delayMs = backoffMs(offlineRetries, firstOfflineDelayMs, longestOfflineDelayMs);
  return { kind: 'offline', delayMs, history: { interval, offlineRetries: offlineRetries + 1 } };
}

/** A long run forgives the failures before it: with a longest delay of 5 minutes, one of 10 minutes does. */
export function afterRun(history: History, ranMs: number, { maxDelayMs = 0 }: RestartPolicy): History {
  return {
    offlineRetries: ranMs >= longestOfflineDelayMs ? 0 : history.offlineRetries,
    restartsInARow: ranMs >= 2 * maxDelayMs ? 0 : history.restartsInARow,
  };
}

function currentInterval(
  { interval }: History,
  { policy, steadyMs }: RestartCircumstances,
): NonNullable<History['interval']> {
  // An interval lies in the future on a host that has booted with no idea of the date.
  const isCurrent = interval && steadyMs >= interval.startedAtMs && steadyMs < interval.startedAtMs + policy.intervalMs;
  return isCurrent ? interval : { startedAtMs: steadyMs, attempts: 0 };
}
