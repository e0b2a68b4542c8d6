import { formatDuration } from '@roost/shared/duration';
import type { ObservedServer } from '../autopilot/observe.ts';
import { stopAllocation } from '../rollout/allocations.ts';
import type { Context, Outlook } from '../rollout/decision.ts';
import { explainDrain, remainingOn } from '../scheduler/drain.ts';
import { activeTargets } from '../scheduler/explain.ts';
import { describeTrouble } from '../scheduler/placement.ts';
import { blueprintForEmpty } from '../scheduler/system/placing.ts';
import { type Change, putNode } from '../state/changes.ts';
import { isAvailable, isLive } from '../state/lifecycle.ts';
import type { Node } from '../state/records.ts';
import { contentOf, requirePool } from './lookup.ts';
import { givenUp, isOrdered, mayReboot, poolOf } from './member.ts';
import type { HostUpdate } from './records.ts';
import { Refuges } from './refuges.ts';
import { stoppedInPlace, whyNotStop } from './turns.ts';
import { afterUpgrade } from './upgrades.ts';
import { whyVotersNeed } from './voters.ts';

/** What a node's step waits for may change anywhere in the cluster, or among the servers. */
export const lookAgainMs = 5000;
const keptDurations = 21;

/** The next changes in one node's update, or when to look again. The agent's reports end the steps that are its own. */
export function advanceUpdate(outlook: Outlook, node: Node, update: HostUpdate, context: Context): Change[] | number {
  const { nowMs, leadingSinceMs } = context;
  const servers = context.servers?.() ?? [];
  if (update.upgrade) {
    const ended = afterUpgrade(node, update);
    if (ended) return [putNode(ended)];
  } else if (update.step === 'drain') {
    const changes = drain(outlook, node, update, servers, nowMs);
    if (changes.length > 0) return changes;
  } else if (update.step === 'await-system-jobs' && !whySystemJobsLag(outlook, node))
    return finish(outlook, node, update, nowMs);

  const allowedMs = timeAllowedMs(outlook, node, update);
  // The server's own absence, as when this is its host, is not held against the node.
  const deadlineAtMs = Math.max(update.stepSinceMs, leadingSinceMs) + allowedMs;
  if (nowMs < deadlineAtMs) return isOrdered(node) ? deadlineAtMs : Math.min(deadlineAtMs, nowMs + lookAgainMs);
  const reason = `it did not finish within ${formatDuration(allowedMs)}: ${describeWait(outlook, node, update, servers)}`;
  return [putNode(givenUp(node, update, reason))];
}

/** What the node's step waits for, as a clause. */
export function describeWait(
  outlook: Outlook,
  node: Node,
  update: HostUpdate,
  servers: readonly ObservedServer[],
): string {
  if (node.status === 'down') return update.step === 'reboot' ? 'it has not come back from its reboot' : 'it is down';
  if (update.upgrade) {
    const { version } = update.upgrade;
    return node.program?.isOnTrial ? `Roost ${version} is on trial` : `it has yet to connect with Roost ${version}`;
  }
  if (update.step === 'await-system-jobs') return whySystemJobsLag(outlook, node) ?? '';
  if (update.output && update.step === 'verify') return 'a verify command fails, and is being tried again';
  if (update.step !== 'drain') return `its agent has not reported the end of the ${update.step} step`;
  const [first] = explainDrain(outlook, node.id);
  const allocation = first && outlook.state.table('allocations').get(first.allocationId);
  if (allocation) return `group "${allocation.group}" of ${allocation.jobKey} is still there: ${first.reason}`;
  return whyNotOrder(outlook, node, servers) ?? '';
}

/** Services move by themselves. What cannot is stopped once the rest has gone, and system jobs after that. */
function drain(
  outlook: Outlook,
  node: Node,
  update: HostUpdate,
  servers: readonly ObservedServer[],
  nowMs: number,
): Change[] {
  const { state } = outlook;
  const { system, other } = remainingOn(state, node);
  if (other.length > 0) {
    const live = other.filter(isLive);
    if (live.length === 0 || !node.isEligible || !requirePool(state, poolOf(node)).allowsDowntime) return [];
    const { stuck } = new Refuges(outlook, []).evacuate(node);
    if (stuck.length < live.length || whyNotStop(outlook, stuck, new Set())) return [];
    return live.map((allocation) => stopAllocation(allocation, stoppedInPlace, nowMs));
  }
  if (system.length > 0)
    return system.filter(isLive).map((each) => stopAllocation(each, 'its host is being updated', nowMs));
  if (node.status === 'down' || whyNotOrder(outlook, node, servers)) return [];
  return [putNode({ ...node, update: { ...update, step: 'apply', stepSinceMs: nowMs } })];
}

/** The voters may have changed during the drain. */
function whyNotOrder({ state }: Outlook, node: Node, servers: readonly ObservedServer[]): string | undefined {
  return servers.length > 1 ? whyVotersNeed(node, servers, [...state.rosters.busy].filter(mayReboot)) : undefined;
}

function whySystemJobsLag(outlook: Outlook, node: Node): string | undefined {
  const { state } = outlook;
  if (node.status === 'down') return 'it is down';
  for (const head of state.table('jobs').values()) {
    const { job } = state.currentVersion(head);
    if (job.type !== 'system') continue;
    for (const target of activeTargets(outlook, head.key)) {
      const slot = outlook.survey(target).slot(node.id);
      const allocation = slot && (slot.serving ?? slot.next);
      if (!slot || !(allocation ?? blueprintForEmpty(state, target, slot))) continue;
      const isJudgedByHand = target.group.update.healthCheck === 'manual';
      if (allocation && (isJudgedByHand ? allocation.report.isPassing : isAvailable(allocation))) continue;
      const culprit = allocation ?? slot.last;
      return `the system job "${job.id}" ${culprit ? describeTrouble(culprit) : 'has yet to start'}`;
    }
  }
  return undefined;
}

function finish({ state }: Outlook, node: Node, update: HostUpdate, nowMs: number): Change[] {
  const done = putNode({ ...node, update: undefined });
  const course = state.table('poolCourses').get(poolOf(node));
  // An attempt that ran no update command says nothing of how long the next will take.
  if (!course || update.isRollback || update.fromHash === update.hash) return [done];
  const durationsMs = [...course.durationsMs, nowMs - update.startedAtMs].slice(-keptDurations);
  return [done, { table: 'poolCourses', key: poolOf(node), value: { ...course, durationsMs } }];
}

/** The agent holds each command to its own timeout. */
function timeAllowedMs({ state }: Outlook, node: Node, { step, hash }: HostUpdate): number {
  const content = contentOf(state, hash);
  const commands = step === 'apply' ? content?.updates : step === 'verify' ? content?.verifications : [];
  return (commands ?? []).reduce(
    (sum, { timeoutMs }) => sum + timeoutMs,
    requirePool(state, poolOf(node)).stepTimeoutMs + (step === 'upgrade' ? (node.program?.trialMs ?? 0) : 0),
  );
}
