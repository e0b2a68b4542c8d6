import type { Indexed } from './common.ts';
import type { WireLastDrain } from './node.ts';

export const maxPayloadBytes = 16 * 1024;

/** PUT /v1/job/:id/dispatch?idempotency_token=T */
export interface WireDispatchRequest {
  readonly JobID?: string;
  /** Base64. */
  readonly Payload?: string | null;
  readonly Meta?: Readonly<Record<string, string>> | null;
  readonly IdPrefixTemplate?: string;
  /** 0 for the parameterized job's own. */
  readonly Priority?: number;
}

/** The answer to that, and to PUT /v1/job/:id/periodic/force. */
export interface WireLaunchResponse {
  readonly DispatchedJobID: string;
  /** Empty when nothing was scheduled: the token was used before, or the new job is itself periodic. */
  readonly EvalID: string;
  readonly EvalCreateIndex: number;
  readonly JobCreateIndex: number;
  readonly Index: number;
  /** Ours. False when an earlier request with the same token made the job. */
  readonly IsNew: boolean;
}

/** PUT /v1/node/:id/drain */
export interface WireDrainRequest {
  /** Null cancels the drain. A `Deadline` of 0 is none, and a negative one stops everything now. */
  readonly DrainSpec: { readonly Deadline: number; readonly IgnoreSystemJobs: boolean } | null;
  readonly MarkEligible?: boolean;
  readonly Meta?: Readonly<Record<string, string>> | null;
}

/** Ours. GET /v1/node/:id/drain */
export interface WireDrainProgress {
  readonly LastDrain: WireLastDrain | null;
  readonly Remaining: readonly WireDrainHoldout[];
}

/** An allocation that a drain still waits for. */
export interface WireDrainHoldout {
  readonly AllocID: string;
  readonly Name: string;
  /** A clause. */
  readonly Reason: string;
}

/** PUT /v1/allocation/:id/stop and (ours) PUT /v1/allocation/:id/release, which need no body. */
export interface WireAllocationStopResponse {
  readonly EvalID: string;
  readonly Index: number;
}

/** Ours. PUT /v1/job/:id/rebalance, which takes `{ "DryRun": true }` to change nothing. */
export interface WireRebalanceResponse {
  readonly Moves: number;
  /** Empty in a dry run, and when nothing moves. */
  readonly DeploymentID: string;
}

export const schedulerAlgorithms = ['binpack', 'spread'] as const;

/** PUT /v1/operator/scheduler/configuration?cas=INDEX takes this. */
export interface WireSchedulerConfig extends Indexed {
  readonly SchedulerAlgorithm: (typeof schedulerAlgorithms)[number];
  readonly PreemptionConfig: Readonly<Record<string, boolean>>;
  readonly MemoryOversubscriptionEnabled: boolean;
  readonly RejectJobRegistration: boolean;
  readonly PauseEvalBroker: boolean;
}

/** GET /v1/operator/scheduler/configuration */
export interface WireSchedulerConfigResponse {
  readonly SchedulerConfig: WireSchedulerConfig;
}
