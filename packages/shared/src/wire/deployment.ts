import type { Indexed, Timed, WireDiagnosis } from './common.ts';

/**
 * GET /v1/deployment/:id, and GET /v1/job/:id/deployment (the latest, or null).
 * GET /v1/deployments and GET /v1/job/:id/deployments give lists, newest first.
 */
export interface WireDeployment extends Indexed, Timed {
  readonly ID: string;
  readonly Namespace: string;
  readonly JobID: string;
  readonly JobVersion: number;
  readonly JobModifyIndex: number;
  readonly JobSpecModifyIndex: number;
  readonly JobCreateIndex: number;
  readonly IsMultiregion: boolean;
  readonly Status: 'running' | 'paused' | 'successful' | 'failed' | 'cancelled';
  readonly StatusDescription: string;
  readonly TaskGroups: Readonly<Record<string, WireDeploymentGroup>>;
  /** Ours. */
  readonly Diagnosis: WireDiagnosis;
  /** Ours. The stable version that this deployment's failure brought back. */
  readonly RevertedToVersion: number | null;
  /** Ours. The new number under which that version runs. */
  readonly RevertJobVersion: number | null;
}

export interface WireDeploymentGroup {
  readonly AutoRevert: boolean;
  readonly AutoPromote: boolean;
  readonly Promoted: boolean;
  readonly ProgressDeadline: number;
  /** RFC 3339, or null while `progress_deadline` is not running. */
  readonly RequireProgressBy: string | null;
  readonly PlacedCanaries: readonly string[];
  readonly DesiredCanaries: number;
  readonly DesiredTotal: number;
  readonly PlacedAllocs: number;
  readonly HealthyAllocs: number;
  readonly UnhealthyAllocs: number;
  /** Ours. Canaries that are healthy and still passing. */
  readonly AvailableCanaries: number;
}

/** PUT /v1/deployment/promote/:id */
export interface WirePromoteRequest {
  readonly All?: boolean;
  readonly Groups?: readonly string[] | null;
}

/** PUT /v1/deployment/pause/:id */
export interface WirePauseRequest {
  readonly Pause: boolean;
}

/** PUT /v1/deployment/allocation-health/:id */
export interface WireAllocationHealthRequest {
  readonly HealthyAllocationIDs?: readonly string[] | null;
  readonly UnhealthyAllocationIDs?: readonly string[] | null;
}

/** The answer to those, and to PUT /v1/deployment/fail/:id and (ours) PUT /v1/deployment/retry/:id, which need no body. */
export interface WireDeploymentUpdateResponse {
  readonly EvalID: string;
  readonly EvalCreateIndex: number;
  readonly DeploymentModifyIndex: number;
  readonly RevertedJobVersion: number | null;
  readonly Index: number;
  /** Ours. The job's deployment that is now under way, such as the one that a retry started, or empty. */
  readonly DeploymentID: string;
}
