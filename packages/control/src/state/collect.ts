import { type Change, remove, versionKeyOf } from './changes.ts';
import { awaitsRetry, isOccupying } from './lifecycle.ts';
import type { State } from './state.ts';

/** History is bounded by count and not by age, so that an idle cluster has nothing to write. */
export const kept = {
  finishedPerGroupOnNode: 3,
  finishedPerNode: 100,
  endedJobs: 100,
  versions: 10,
  deployments: 20,
  evaluations: 1000,
};

export function collectAllocations(state: State, nodeId: string): Change[] {
  const finished = state.allocationsOn(nodeId).filter((allocation) => !isOccupying(allocation));
  const newer = new Map<string, number>();
  const anchored = new Set<string>();
  const changes: Change[] = [];
  let keptOnNode = 0;
  for (const allocation of finished.sort((a, b) => b.modifyIndex - a.modifyIndex)) {
    const name = `${allocation.jobKey}\n${allocation.group}\n${allocation.index}`;
    const count = newer.get(name) ?? 0;
    newer.set(name, count + 1);
    const hasRoom = count < kept.finishedPerGroupOnNode && keptOnNode < kept.finishedPerNode;
    // The latest to end carries the backoff, or the fact that batch work is done. The latest with data marks its node.
    const isNeeded = (count === 0 && awaitsRetry(allocation)) || (allocation.hasData && !anchored.has(name));
    if (allocation.hasData) anchored.add(name);
    if (state.job(allocation.jobKey) && (hasRoom || isNeeded)) keptOnNode += 1;
    else changes.push(remove('allocations', allocation.id));
  }
  return changes;
}

export function collectEvaluations(state: State): Change[] {
  const evaluations = state.table('evaluations');
  if (evaluations.size <= kept.evaluations) return [];
  const oldest = [...evaluations.values()].sort((a, b) => b.createIndex - a.createIndex).slice(kept.evaluations);
  return oldest.map((evaluation) => remove('evaluations', evaluation.id));
}

/** Allocations that may still run stay until their agents report that they have stopped. */
export function forgetJob(state: State, jobKey: string): Change[] {
  const finished = [...state.allocationsOf(jobKey)].filter((allocation) => !isOccupying(allocation));
  return [
    remove('jobs', jobKey),
    remove('launches', jobKey),
    ...state.versionsOf(jobKey).map(({ version }) => remove('versions', versionKeyOf(jobKey, version))),
    ...state.deploymentsOf(jobKey).map(({ id }) => remove('deployments', id)),
    ...finished.map(({ id }) => remove('allocations', id)),
  ];
}
