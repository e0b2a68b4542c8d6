import type { Indexed, Timed } from './common.ts';

/** GET /v1/evaluation/:id. GET /v1/evaluations and GET /v1/job/:id/evaluations give lists, newest first. */
export interface WireEvaluation extends Indexed, Timed {
  readonly ID: string;
  readonly Namespace: string;
  readonly JobID: string;
  readonly Type: string;
  readonly Priority: number;
  readonly TriggeredBy: string;
  /** The scheduling is done in the request's own transaction. */
  readonly Status: 'complete';
  readonly StatusDescription: string;
  /** Empty when no deployment was started or steered. */
  readonly DeploymentID: string;
  readonly FailedTGAllocs: Readonly<Record<string, WireAllocationMetric>> | null;
}

/** Why a group could not be placed as asked. The maps count nodes by reason. */
export interface WireAllocationMetric {
  readonly NodesEvaluated: number;
  readonly NodesFiltered: number;
  readonly NodesExhausted: number;
  readonly ConstraintFiltered: Readonly<Record<string, number>>;
  readonly DimensionExhausted: Readonly<Record<string, number>>;
  /** One less than the number of allocations that were not placed. */
  readonly CoalescedFailures: number;
}
