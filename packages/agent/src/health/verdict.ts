import type { UpdatePolicy } from '@roost/shared/job';

/** Times are monotonic. */
export interface Trial {
  /** Moved forward by the time spent waiting for the server's word to start, or for a blocked start. */
  readonly startedAtMs: number;
  /** May lie before the start, after an update in place. */
  readonly passingSinceMs: number | undefined;
  readonly hasUsedUpRestarts: boolean;
}

export type Judgement =
  | { readonly kind: 'healthy' | 'out-of-restarts' | 'out-of-time' }
  | { readonly kind: 'pending'; readonly askAgainAtMs: number };

export function judgeHealth(trial: Trial, update: UpdatePolicy, nowMs: number): Judgement {
  if (trial.hasUsedUpRestarts) return { kind: 'out-of-restarts' };
  if (update.healthCheck === 'manual') return { kind: 'pending', askAgainAtMs: Infinity };

  const deadlineAtMs = trial.startedAtMs + (update.healthyDeadlineMs || Infinity);
  const healthyAtMs = (trial.passingSinceMs ?? Infinity) + update.minHealthyTimeMs;

  // The earlier moment decides, so an agent that looks late reaches the same verdict.
  const decidedAtMs = Math.min(healthyAtMs, deadlineAtMs);
  if (nowMs < decidedAtMs) return { kind: 'pending', askAgainAtMs: decidedAtMs };
  return { kind: healthyAtMs <= deadlineAtMs ? 'healthy' : 'out-of-time' };
}
