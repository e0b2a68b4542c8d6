import type { AssignedPort } from '@roost/shared/allocation';
import { ownValue } from '@roost/shared/data';
import type { Group } from '@roost/shared/job';
import { containerNamesOf } from '../scheduler/data.ts';
import { resourcesOf } from '../scheduler/room.ts';
import { amendAllocation, type Change, putAllocation } from '../state/changes.ts';
import type { Allocation, JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Target } from './target.ts';

/** A group as some version has it. */
export interface Blueprint {
  readonly version: JobVersion;
  readonly group: Group;
}

export interface NewAllocation
  extends Blueprint,
    Pick<
      Allocation,
      'id' | 'nodeId' | 'seat' | 'index' | 'role' | 'holdsTurn' | 'attempt' | 'previousId' | 'deploymentId'
    > {
  readonly ports: readonly AssignedPort[];
}

const noReportYet: Allocation['report'] = { phase: 'preparing', digests: {}, isPassing: false, tasks: [], checks: [] };

/** Every allocation is prepared first, even with nothing to replace, so that all nodes agree on the image's digest. */
export function placeAllocation(placed: NewAllocation, nowMs: number, marks?: Partial<Allocation>): Change {
  return putAllocation({
    id: placed.id,
    jobKey: placed.version.jobKey,
    jobVersion: placed.version.version,
    group: placed.group.name,
    index: placed.index,
    nodeId: placed.nodeId,
    seat: placed.seat,
    resources: resourcesOf(placed.group),
    ports: placed.ports,
    containerNames: containerNamesOf(placed.group),
    intent: 'prepare',
    previousId: placed.previousId,
    attempt: placed.attempt,
    deploymentId: placed.deploymentId,
    role: placed.role,
    holdsTurn: placed.holdsTurn,
    trial: 0,
    health: 'pending',
    report: noReportYet,
    createdAtMs: nowMs,
    modifiedAtMs: nowMs,
    createIndex: 0,
    modifyIndex: 0,
    ...marks,
  });
}

/** Its node has pulled every image, and has the bytes that the version has settled on. */
export function isReadyToStart(state: State, allocation: Allocation): boolean {
  if (allocation.report.phase !== 'prepared') return false;
  const pinned = state.version(allocation.jobKey, allocation.jobVersion)?.digests ?? {};
  return Object.entries(allocation.report.digests).every(([image, digest]) => ownValue(pinned, image) === digest);
}

export function startAllocation(allocation: Allocation, nowMs: number, hasData = false): Change {
  // Like its agent, leave the wait for this word out of healthy_deadline.
  const waitedMs = allocation.report.phase === 'prepared' ? nowMs - allocation.modifiedAtMs : 0;
  const trialStartedAtMs = (allocation.trialStartedAtMs ?? allocation.createdAtMs) + waitedMs;
  return amendAllocation(
    allocation,
    { intent: 'run', wasStarted: true, hasData: hasData || undefined, trialStartedAtMs },
    nowMs,
  );
}

export function stopAllocation(
  allocation: Allocation,
  stopReason: string,
  nowMs: number,
  marks?: Pick<Allocation, 'isLost' | 'awaitsRetry'>,
): Change {
  return amendAllocation(
    allocation,
    { intent: 'stop', stopReason, holdsTurn: false, endedAtMs: nowMs, ...marks },
    nowMs,
  );
}

/** Moves an allocation to the target with its containers untouched, and has its health judged afresh. */
export function updateInPlace(allocation: Allocation, target: Target, role: Allocation['role'], nowMs: number): Change {
  const membership = {
    jobVersion: target.version.version,
    deploymentId: target.deployment?.id,
    role,
    isMigration: allocation.holdsTurn ? allocation.isMigration : undefined,
  };
  const trial = {
    trial: allocation.trial + 1,
    trialStartedAtMs: nowMs,
    health: 'pending',
    healthReason: undefined,
    judgedAtMs: undefined,
  } as const;
  return amendAllocation(allocation, { ...membership, ...trial }, nowMs);
}
