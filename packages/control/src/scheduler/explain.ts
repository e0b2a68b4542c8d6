import type { Outlook } from '../rollout/decision.ts';
import { gateOf, isOnTarget, type Target, targetsOf } from '../rollout/target.ts';
import { compareText } from '../state/canonical.ts';
import { awaitsPromotion } from '../state/lifecycle.ts';
import type { Allocation, Obstacle, Shortfall } from '../state/records.ts';
import { isShortage } from './room.ts';
import { failureIn, isLatecomer, type Slot } from './system/slot.ts';

/** Where one group stands on one node. */
export interface Placement {
  readonly group: string;
  readonly nodeId: string;
  readonly nodeName: string;
  readonly datacenter: string;
  readonly state: 'running' | 'starting' | 'failing' | 'waiting' | 'left-out' | 'unreachable';
  /** The newest live allocation, or else the one that failed. */
  readonly allocationId?: string;
  readonly jobVersion?: number;
  readonly isCanary: boolean;
  /** Why it is not simply running the current version, as a clause. */
  readonly reason?: string;
}

export function explainJob(outlook: Outlook, jobKey: string, only?: Placement['state']): Placement[] {
  return activeTargets(outlook, jobKey).flatMap((target) =>
    [...outlook.survey(target).slots()]
      .filter(({ obstacle }) => obstacle || only !== 'left-out')
      .map((slot) => explainSlot(target, slot))
      .filter(({ state }) => state === (only ?? state))
      .sort((a, b) => compareText(a.nodeName, b.nodeName)),
  );
}

/** A node that a system job does not ask for is no shortfall, unless that leaves it none at all. */
export function shortfallsOf(outlook: Outlook, jobKey: string): Shortfall[] {
  return activeTargets(outlook, jobKey).flatMap((target) => {
    const survey = outlook.survey(target);
    const obstacles = new Map<string, Obstacle & { nodes: number }>();
    let short = 0;
    for (const { obstacle } of survey.slots()) {
      if (!obstacle) continue;
      const entry = obstacles.get(obstacle.reason) ?? { ...obstacle, nodes: 0 };
      entry.nodes += 1;
      obstacles.set(obstacle.reason, entry);
      short += Number(isShortage(obstacle));
    }
    const unplaced = short || Number(survey.counts.total === 0 && target.group.count > 0);
    if (unplaced === 0) return [];
    const commonest = [...obstacles.values()].sort((a, b) => b.nodes - a.nodes).slice(0, maxObstacles);
    return [
      { group: target.group.name, unplaced, nodesEvaluated: outlook.state.table('nodes').size, obstacles: commonest },
    ];
  });
}

const maxObstacles = 20;

export function activeTargets({ state }: Outlook, jobKey: string): Target[] {
  const head = state.job(jobKey);
  return head && !head.isStopped ? targetsOf(state, state.currentVersion(head)) : [];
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

function explainSlot(target: Target, slot: Slot): Placement {
  const { node } = slot;
  const allocation = slot.next ?? slot.serving ?? failureIn(slot);
  return {
    group: target.group.name,
    nodeId: node.id,
    nodeName: node.name,
    datacenter: node.datacenter,
    allocationId: allocation?.id,
    jobVersion: allocation?.jobVersion,
    isCanary: allocation?.role === 'canary',
    ...stateOf(target, slot),
  };
}

function stateOf(target: Target, slot: Slot): Pick<Placement, 'state' | 'reason'> {
  const { kind, obstacle, serving } = slot;
  const newest = slot.next ?? serving;
  if (kind === 'unreachable') return { state: 'unreachable', reason: 'it is down, and will catch up when it returns' };
  if (obstacle) {
    const stays = serving ? `; version ${serving.jobVersion} still runs there` : '';
    return { state: 'left-out', reason: `${obstacle.reason}${stays}` };
  }
  if (newest && (kind === 'preparing' || isOnTarget(newest, target))) {
    if (newest.health !== 'pending' && newest.report.isPassing) return { state: 'running' };
    return { state: newest.health === 'pending' ? 'starting' : 'failing', reason: `it ${describeTrouble(newest)}` };
  }
  const failure = failureIn(slot);
  if (failure && !serving)
    return { state: 'failing', reason: `it ${describeTrouble(failure)}; it will be tried again` };
  if (failure && isOnTarget(failure, target)) {
    return {
      state: 'failing',
      reason: `version ${failure.jobVersion} ${describeTrouble(failure)}; the old one still runs`,
    };
  }
  return { state: 'waiting', reason: whyWaiting(target, slot) };
}

function whyWaiting(target: Target, slot: Slot): string {
  const { deployment, progress } = target;
  if (gateOf(target) === 'open') return 'it waits for its turn';
  if (deployment?.status === 'failed') return 'the deployment failed, so nothing more moves to this version';
  if (progress && awaitsPromotion(progress) && !slot.serving && isLatecomer(slot, target)) {
    return 'it joined during the canary, and gets nothing until promotion';
  }
  return deployment?.status === 'paused' ? 'the deployment is paused' : 'it waits for promotion';
}
