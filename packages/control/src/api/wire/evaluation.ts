import type { WireAllocationMetric, WireEvaluation } from '@roost/shared/wire/evaluation';
import { isShortage } from '../../scheduler/room.ts';
import type { Evaluation, Shortfall } from '../../state/records.ts';
import { nanoseconds, wireIndexes } from './stamps.ts';

export function wireEvaluation(evaluation: Evaluation): WireEvaluation {
  return {
    ID: evaluation.id,
    Namespace: evaluation.namespace,
    JobID: evaluation.jobId,
    Type: evaluation.jobType,
    Priority: evaluation.priority,
    TriggeredBy: evaluation.trigger,
    Status: 'complete',
    StatusDescription: '',
    DeploymentID: evaluation.deploymentId ?? '',
    FailedTGAllocs: wireShortfalls(evaluation.shortfalls),
    CreateTime: nanoseconds(evaluation.createdAtMs),
    ModifyTime: nanoseconds(evaluation.createdAtMs),
    ...wireIndexes(evaluation),
  };
}

export function wireShortfalls(shortfalls: readonly Shortfall[]): Record<string, WireAllocationMetric> | null {
  if (shortfalls.length === 0) return null;
  return Object.fromEntries(shortfalls.map((shortfall) => [shortfall.group, wireMetric(shortfall)]));
}

export function wireMetric({ nodesEvaluated, obstacles, unplaced }: Omit<Shortfall, 'group'>): WireAllocationMetric {
  const exhausted = obstacles.filter(isShortage);
  const filtered = obstacles.filter((each) => !isShortage(each));
  const total = (some: typeof obstacles): number => some.reduce((sum, { nodes }) => sum + nodes, 0);
  const byReason = (some: typeof obstacles): Record<string, number> =>
    Object.fromEntries(some.map(({ reason, nodes }) => [reason, nodes]));
  return {
    NodesEvaluated: nodesEvaluated,
    NodesFiltered: total(filtered),
    NodesExhausted: total(exhausted),
    ConstraintFiltered: byReason(filtered),
    DimensionExhausted: byReason(exhausted),
    CoalescedFailures: Math.max(0, unplaced - 1),
  };
}
