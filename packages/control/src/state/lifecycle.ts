import { isFinal } from '@roost/shared/allocation';
import type { Allocation, Deployment, GroupProgress } from './records.ts';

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

export function isActive(deployment: Deployment): boolean {
  return deployment.status === 'running' || deployment.status === 'paused';
}

export function awaitsPromotion(group: GroupProgress): boolean {
  return group.desiredCanaries > 0 && !group.isPromoted;
}
