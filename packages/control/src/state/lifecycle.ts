import { isFinal } from '@roost/shared/allocation';
import type { Allocation, Deployment, GroupProgress, Node } from './records.ts';

/** Its tasks may still be running, so it holds its resources. */
export function isOccupying(allocation: Allocation): boolean {
  return !isFinal(allocation.report.phase);
}

/** It runs, or is on its way to. */
export function isLive(allocation: Allocation): boolean {
  return allocation.intent !== 'stop' && isOccupying(allocation);
}

export function isAvailable(allocation: Allocation): boolean {
  return isLive(allocation) && allocation.health === 'healthy' && allocation.report.isPassing;
}

/** Available, or only being judged again after an update in place. */
export function isServing(allocation: Allocation): boolean {
  const isRetried = allocation.health === 'pending' && allocation.trial > 0 && !allocation.holdsTurn;
  return isAvailable(allocation) || (isRetried && isLive(allocation) && allocation.report.isPassing);
}

/** It has ended without being asked to, or was stopped as unhealthy, and nothing has taken its place. */
export function awaitsRetry(allocation: Allocation): boolean {
  return allocation.intent === 'stop' ? allocation.awaitsRetry === true : !isOccupying(allocation);
}

/** By an operator, or for a host update. */
export function isDraining(node: Node | undefined): boolean {
  return node?.drain?.status === 'draining' || isDrainingForUpdate(node);
}

export function isDrainingSystemJobs(node: Node): boolean {
  return (node.drain?.status === 'draining' && !node.drain.ignoresSystemJobs) || isDrainingForUpdate(node);
}

function isDrainingForUpdate(node: Node | undefined): boolean {
  return node?.update?.step === 'drain' && !node.update.failure;
}

export function isActive(deployment: Deployment): boolean {
  return deployment.status === 'running' || deployment.status === 'paused';
}

export function awaitsPromotion(group: GroupProgress): boolean {
  return group.desiredCanaries > 0 && !group.isPromoted;
}
