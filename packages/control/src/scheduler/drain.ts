import { isBatch, isSystem } from '@roost/shared/job';
import { stopAllocation } from '../rollout/allocations.ts';
import type { Context, Decision, Outlook, Scope, Wake } from '../rollout/decision.ts';
import { type Change, putNode } from '../state/changes.ts';
import { isDraining, isDrainingSystemJobs, isLive, isOccupying } from '../state/lifecycle.ts';
import type { Allocation, Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { anchorSetOf, isHeldByData, nameOf } from './anchors/anchor-set.ts';
import { isAnchored } from './anchors/members.ts';
import { activeTargets } from './explain.ts';
import { describeTrouble } from './placement.ts';
import { blockageOf, releaseAdvice } from './service/explain.ts';
import { failureOf } from './service/instance.ts';

/** Takes the place of a job's key in a wake or a revisit that is about drains. A job's key always has a slash. */
export const drainsKey = 'drains';

/** Keeps the deadlines of drains, stops system jobs last, and says when a node is empty. Each service moves itself. */
export function reconcileDrains({ state }: Outlook, scope: Scope, { nowMs }: Context): Decision {
  const nodes = scope === 'all' ? [...state.table('nodes').values()] : [...scope].flatMap((id) => state.node(id) ?? []);
  const changes: Change[] = [];
  const wakes: Wake[] = [];
  for (const node of nodes) {
    if (node.drain?.status !== 'draining') continue;
    const { deadlineAtMs = Number.POSITIVE_INFINITY } = node.drain;
    const { system, other } = remainingOn(state, node);
    const isOverdue = deadlineAtMs <= nowMs;
    const reason = isOverdue ? 'the drain of its node reached its deadline' : 'its node is being drained';
    const stopping = other.length === 0 ? system : isOverdue ? other : [];
    for (const allocation of stopping.filter(isLive)) changes.push(stopAllocation(allocation, reason, nowMs));
    if (system.length + other.length === 0) {
      changes.push(putNode({ ...node, drain: { ...node.drain, status: 'complete', updatedAtMs: nowMs } }));
    } else if (!isOverdue && Number.isFinite(deadlineAtMs))
      wakes.push({ jobKey: drainsKey, scope: node.id, atMs: deadlineAtMs });
  }
  return { changes, wakes };
}

/** What is still on a draining node, and why. */
export function explainDrain(outlook: Outlook, nodeId: string): { allocationId: string; reason: string }[] {
  const node = outlook.state.node(nodeId);
  if (!node || !isDraining(node)) return [];
  const { system, other } = remainingOn(outlook.state, node);
  const reasonFor = (allocation: Allocation): string => {
    if (!isLive(allocation))
      return node.status === 'down' ? 'its node is down, so it cannot be seen to exit' : 'it is stopping';
    return system.includes(allocation) ? 'system jobs are stopped last' : whyStillThere(outlook, allocation);
  };
  return [...other, ...system].map((allocation) => ({ allocationId: allocation.id, reason: reasonFor(allocation) }));
}

export function remainingOn(state: State, node: Node): { system: Allocation[]; other: Allocation[] } {
  const occupying = state.allocationsOn(node.id).filter(isOccupying);
  const isOfSystemJob = ({ jobKey, jobVersion }: Allocation): boolean => {
    const type = state.version(jobKey, jobVersion)?.job.type;
    return type !== undefined && isSystem(type);
  };
  const system = isDrainingSystemJobs(node) ? occupying.filter(isOfSystemJob) : [];
  return { system, other: occupying.filter((allocation) => !isOfSystemJob(allocation)) };
}

function whyStillThere(outlook: Outlook, allocation: Allocation): string {
  const target = activeTargets(outlook, allocation.jobKey).find(({ group }) => group.name === allocation.group);
  if (!target)
    return "its group has left the job, and runs until the job's deployment succeeds or the drain's deadline";
  if (isBatch(target.version.job.type)) return 'batch work may finish, until the deadline';
  const set = isAnchored(target.group) ? anchorSetOf(outlook, target) : undefined;
  if (set && outlook.census(target).judge.isStray(allocation))
    return `it runs until all the groups of ${nameOf(set)} are prepared on their new node`;
  if (allocation.hasData || (set && isHeldByData(set)))
    return `its data is here, so it stays until the deadline${releaseAdvice(outlook.state, allocation)}`;
  if (set) return `the groups of ${nameOf(set)} move together, once a node can take them all and no batch work runs`;
  const instance = outlook.census(target).instances.find(({ index }) => index === allocation.index);
  const replacement = instance && (instance.successor ?? failureOf(instance));
  if (replacement)
    return `its replacement on ${outlook.state.node(replacement.nodeId)?.name} ${describeTrouble(replacement)}`;
  const others = [...blockageOf(outlook, target).obstacles];
  if (others.length === 0) return 'it waits for its turn under the migrate block';
  const [node, obstacle] = others.find(([{ id }]) => id !== allocation.nodeId) ?? [];
  return node ? `no other node can take it (${node.name}: ${obstacle?.reason})` : 'there is no other node';
}
