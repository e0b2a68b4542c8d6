import { gateOf, isOnTarget, type Target } from '../rollout/target.ts';
import type { Allocation, Node } from '../state/records.ts';

/** Where one group, or one allocation of a service, stands on one node. */
export interface Placement {
  readonly group: string;
  readonly nodeId: string;
  readonly nodeName: string;
  readonly datacenter: string;
  readonly state: 'running' | 'starting' | 'failing' | 'waiting' | 'left-out' | 'unreachable' | 'complete';
  /** The newest live allocation, or else the one that failed. */
  readonly allocationId?: string;
  readonly jobVersion?: number;
  readonly isCanary: boolean;
  /** Why it is not simply running the current version, as a clause. */
  readonly reason?: string;
  /** It failed, and will not be tried again. */
  readonly hasGivenUp?: boolean;
  /** While its health is being judged: when `min_healthy_time` and `healthy_deadline` end, if they are running. */
  readonly healthyAtMs?: number;
  readonly healthyByMs?: number;
}

export type Verdict = Pick<Placement, 'state' | 'reason' | 'hasGivenUp'>;

export function placementOn(
  target: Target,
  node: Node,
  allocation: Allocation | undefined,
  verdict: Verdict,
): Placement {
  return {
    group: target.group.name,
    nodeId: node.id,
    nodeName: node.name,
    datacenter: node.datacenter,
    allocationId: allocation?.id,
    jobVersion: allocation?.jobVersion,
    isCanary: allocation?.role === 'canary',
    ...verdict,
    ...(allocation && verdict.state === 'starting' && trialTimes(target, allocation)),
  };
}

function trialTimes(target: Target, allocation: Allocation): Pick<Placement, 'healthyAtMs' | 'healthyByMs'> {
  const { healthCheck, minHealthyTimeMs, healthyDeadlineMs } = target.group.update;
  const { intent, report, passingSinceMs, trialStartedAtMs = allocation.createdAtMs } = allocation;
  const isJudgedByUpdate = target.deployment && isOnTarget(allocation, target) && !allocation.isMigration;
  if (!isJudgedByUpdate || healthCheck === 'manual' || (intent === 'prepare' && report.phase === 'prepared')) return {};
  return {
    healthyAtMs: passingSinceMs === undefined ? undefined : passingSinceMs + minHealthyTimeMs,
    healthyByMs: healthyDeadlineMs > 0 ? trialStartedAtMs + healthyDeadlineMs : undefined,
  };
}

export function stateOfRunning(allocation: Allocation): Verdict {
  if (allocation.health !== 'pending' && allocation.report.isPassing) return { state: 'running' };
  return {
    state: allocation.health === 'pending' ? 'starting' : 'failing',
    reason: `it ${describeTrouble(allocation)}`,
  };
}

/** Why an old allocation has not been replaced yet. */
export function whyHeld(target: Target): string {
  if (gateOf(target) === 'open') return 'it waits for its turn';
  if (target.deployment?.status === 'failed') return 'the deployment failed, so nothing more moves to this version';
  return target.deployment?.status === 'paused' ? 'the deployment is paused' : 'it waits for promotion';
}

/** What an allocation that is not available is doing, to follow "it". */
export function describeTrouble({ report, health, healthReason, intent }: Allocation): string {
  if (health === 'unhealthy') return `is unhealthy: ${healthReason ?? report.reason ?? 'its agent gave no reason'}`;
  if (report.phase === 'failed' || report.phase === 'complete') return `failed: ${report.reason ?? 'its tasks exited'}`;
  const check = report.checks.find(({ status }) => status === 'failing');
  if (check) return `is failing the check "${check.name}"${check.output ? `: ${check.output}` : ''}`;
  if (report.reason) return `is held up: ${report.reason}`;
  if (report.phase === 'preparing') return 'is being prepared';
  if (report.phase === 'prepared') return intent === 'run' ? 'is about to start' : 'is prepared';
  const task = report.tasks.find(({ state }) => state !== 'running');
  if (task) return `is waiting for the task "${task.name}" to ${task.restarts > 0 ? 'restart' : 'start'}`;
  return report.isPassing ? 'is up, and not yet judged healthy' : 'is waiting for its checks to pass';
}
