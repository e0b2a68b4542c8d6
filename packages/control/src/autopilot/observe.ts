import { formatDuration } from '@roost/shared/duration';
import { counted } from '@roost/shared/words';
import type { ServerRecord } from '../servers/records.ts';
import type { Stamped } from '../state/stamped.ts';
import type { AutopilotConfig } from './records.ts';

/** A server as the leader sees it. */
export interface ObservedServer extends Omit<ServerRecord, keyof Stamped> {
  /** An etcd learner is not a voter yet. */
  readonly isVoter: boolean;
  readonly isLeader: boolean;
  /** Its host update is rebooting it. */
  readonly isRebooting: boolean;
  readonly health: Health;
}

/** What the leader's pings have shown. It lives in the leader's memory only. */
export interface Health {
  /** Its last answer, or else when this leader first looked for it. */
  readonly lastContactAtMs: number;
  /** It did not answer the latest ping, or has not been pinged yet. */
  readonly isSilent: boolean;
  readonly index: number;
  readonly lag: number;
  /** When its unbroken health began. Absent while it is unhealthy. */
  readonly healthySinceMs?: number;
  /** Why it is unhealthy, as a clause. */
  readonly problem?: string;
  readonly memberDownSinceMs?: number;
  readonly etcdProblem?: string;
}

export type Ping = { readonly kind: 'silence' } | Answer;

/** The leader answers for itself too, in no time and with no lag. */
export interface Answer {
  readonly kind: 'answer';
  readonly tookMs: number;
  /** The index of its replica. */
  readonly index: number;
  /** How many revisions it is behind the leader. */
  readonly lag: number;
  /** It is a voter, and its etcd member does not run. */
  readonly isMemberDown?: boolean;
  /** Why it has no usable etcd, in sentences that end with the install command. */
  readonly etcdProblem?: string;
}

/** Where every server's timers start under a new leader, and a newcomer's under any. */
export function unobserved(nowMs: number): Health {
  return { lastContactAtMs: nowMs, isSilent: true, index: 0, lag: 0, problem: 'it has not answered the leader yet' };
}

export function observe(before: Health, ping: Ping, config: AutopilotConfig, nowMs: number): Health {
  if (ping.kind === 'silence') {
    return { ...before, isSilent: true, healthySinceMs: undefined, problem: 'it does not answer the leader' };
  }
  const problem = problemOf(ping, config);
  return {
    lastContactAtMs: nowMs,
    isSilent: false,
    index: ping.index,
    lag: ping.lag,
    healthySinceMs: problem ? undefined : (before.healthySinceMs ?? nowMs),
    problem,
    memberDownSinceMs: ping.isMemberDown ? (before.memberDownSinceMs ?? nowMs) : undefined,
    etcdProblem: ping.etcdProblem,
  };
}

function problemOf({ tookMs, lag, isMemberDown }: Answer, config: AutopilotConfig): string | undefined {
  if (isMemberDown) return 'its etcd member is not running';
  if (tookMs > config.lastContactThresholdMs) {
    const limit = formatDuration(config.lastContactThresholdMs);
    return `it took ${formatDuration(tookMs)} to answer, and last_contact_threshold is ${limit}`;
  }
  if (lag <= config.maxTrailingLogs) return undefined;
  return `it is ${counted(lag, 'revision')} behind, and max_trailing_logs is ${config.maxTrailingLogs}`;
}

export type Condition = 'stable' | 'healthy' | 'unhealthy' | 'failed' | 'dead';

export function conditionOf(server: ObservedServer, config: AutopilotConfig, nowMs: number): Condition {
  const { healthySinceMs, isSilent, lastContactAtMs, memberDownSinceMs } = server.health;
  if (healthySinceMs !== undefined) return nowMs - healthySinceMs >= config.stabilizationMs ? 'stable' : 'healthy';
  const silentMs = isSilent ? nowMs - lastContactAtMs : 0;
  if (silentMs >= config.deadThresholdMs) return 'dead';
  // A voter without its member casts no vote, however well the server answers.
  const memberDownMs = server.isVoter ? nowMs - (memberDownSinceMs ?? nowMs) : 0;
  const patienceMs = server.isRebooting ? config.deadThresholdMs : config.failedThresholdMs;
  return Math.max(silentMs, memberDownMs) >= patienceMs ? 'failed' : 'unhealthy';
}

export function isHealthy({ health }: ObservedServer): boolean {
  return health.healthySinceMs !== undefined;
}
