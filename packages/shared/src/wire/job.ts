import type { JsonObject } from '../data.ts';
import type { JobSource, JobType } from '../job.ts';
import type { Indexed, WireDiagnosis } from './common.ts';
import type { WireAllocationMetric } from './evaluation.ts';
import type { JobDiff } from './job-diff.ts';

/** A job in Nomad's JSON form, as `job run -output` prints it under "Job". */
export type WireJobSpec = JsonObject;

export type WireJobStatus = 'pending' | 'running' | 'dead';

/** What the server knows about a job, beside its specification. */
export interface WireJobState extends Indexed {
  readonly ID: string;
  readonly ParentID: string;
  readonly Name: string;
  readonly Namespace: string;
  readonly Type: JobType;
  readonly Priority: number;
  readonly Datacenters: readonly string[];
  readonly NodePool: string;
  readonly Dispatched: boolean;
  readonly Stop: boolean;
  readonly Status: WireJobStatus;
  readonly StatusDescription: string;
  readonly Stable: boolean;
  readonly Version: number;
  readonly SubmitTime: number;
  readonly JobModifyIndex: number;
}

/** GET /v1/job/:id. It also has every field of its `WireJobSpec`. */
export type WireJob = WireJobState & { readonly [field: string]: unknown };

/** GET /v1/jobs gives a list of these. */
export interface WireJobStub extends WireJobState {
  readonly Periodic: boolean;
  readonly ParameterizedJob: boolean;
  readonly JobSummary: WireJobSummary;
  /** Only with `?meta=true`. */
  readonly Meta?: Readonly<Record<string, string>>;
}

/** GET /v1/job/:id/summary */
export interface WireJobSummary extends Indexed {
  readonly JobID: string;
  readonly Namespace: string;
  readonly Summary: Readonly<Record<string, WireGroupSummary>>;
  readonly Children: { readonly Pending: number; readonly Running: number; readonly Dead: number };
  /** Ours. When a periodic job launches next, in RFC 3339, or null. */
  readonly NextLaunch: string | null;
  /** Ours. Null when all is well, and always in GET /v1/jobs. */
  readonly Diagnosis: WireDiagnosis | null;
}

export interface WireGroupSummary {
  readonly Queued: number;
  readonly Starting: number;
  readonly Running: number;
  readonly Failed: number;
  readonly Complete: number;
  readonly Lost: number;
  readonly Unknown: number;
}

/** GET /v1/job/:id/submission?version=N */
export interface WireSubmission {
  readonly Source: string;
  readonly Format: JobSource['format'];
  readonly VariableFlags?: Readonly<Record<string, string>> | null;
  readonly Variables?: string;
}

/** PUT /v1/jobs, PUT /v1/job/:id */
export interface WireRegisterRequest {
  readonly Job: WireJobSpec;
  readonly Submission?: WireSubmission | null;
  readonly EnforceIndex?: boolean;
  readonly JobModifyIndex?: number;
  /** Ours. Makes a new version that resolves every image's tag again. */
  readonly Pull?: boolean;
}

/** DELETE /v1/job/:id?purge=true */
export interface WireDeregisterResponse {
  readonly EvalID: string;
  readonly EvalCreateIndex: number;
  readonly JobModifyIndex: number;
  readonly Index: number;
}

/** The answer to a registration or a revert. */
export interface WireRegisterResponse extends WireDeregisterResponse {
  /** One to a line, or empty. */
  readonly Warnings: string;
  /** Ours. The version that was made, or the current one if nothing changed. */
  readonly Version: number;
  /** Ours. */
  readonly IsNewVersion: boolean;
  /** Ours. The job is paused, so all but the counts waits for `rollout resume`. */
  readonly IsHeld?: boolean;
  /** Ours. Empty when no deployment is under way. */
  readonly DeploymentID: string;
}

/** PUT /v1/job/:id/revert */
export interface WireRevertRequest {
  readonly JobID?: string;
  readonly JobVersion: number;
  readonly EnforcePriorVersion?: number | null;
}

/** PUT /v1/jobs/parse, which answers with a `WireJobSpec`. */
export interface WireParseRequest {
  readonly JobHCL: string;
  /** The contents of a variable file. */
  readonly Variables?: string;
  readonly Canonicalize?: boolean;
  /** Ours. As from `-var`. */
  readonly VariableFlags?: Readonly<Record<string, string>>;
  /** Ours. Also checks the job, and answers with a `WireCheckedJob`. */
  readonly Check?: boolean;
}

/** PUT /v1/validate/job */
export interface WireValidateRequest {
  readonly Job: WireJobSpec;
}

/** An invalid job is a successful answer with `Error` set. */
export interface WireValidateResponse {
  readonly DriverConfigValidated: boolean;
  readonly ValidationErrors: readonly string[] | null;
  readonly Error: string;
  readonly Warnings: string;
}

/** GET /v1/job/:id/versions?diffs=true&diff_version=N */
export interface WireVersionsResponse {
  /** Newest first. */
  readonly Versions: readonly WireJob[];
  /** `Diffs[i]` leads to `Versions[i]` from `Versions[i + 1]`, or from `diff_version`. Null unless asked for. */
  readonly Diffs: readonly JobDiff[] | null;
}

/** PUT /v1/job/:id/plan */
export interface WirePlanRequest {
  readonly Job: WireJobSpec;
  readonly Diff?: boolean;
  /** Ours. */
  readonly Pull?: boolean;
}

export interface WirePlanResponse {
  readonly JobModifyIndex: number;
  readonly Diff: JobDiff | null;
  readonly Annotations: { readonly DesiredTGUpdates: Readonly<Record<string, WireDesiredUpdates>> };
  readonly FailedTGAllocs: Readonly<Record<string, WireAllocationMetric>> | null;
  readonly Warnings: string;
  /** Ours. */
  readonly Version: number;
  /** Ours. */
  readonly IsNewVersion: boolean;
  /** Ours. The job is paused, so all but the counts would wait for `rollout resume`. */
  readonly IsHeld: boolean;
  /** Ours. The nodes that would not run a group, and why. */
  readonly LeftOut: readonly WirePlacement[];
  /** Ours. What to know about how the rollout would go. `Warnings` has them too. */
  readonly Notes: readonly string[];
}

export interface WireDesiredUpdates {
  readonly Place: number;
  readonly InPlaceUpdate: number;
  readonly DestructiveUpdate: number;
  readonly Canary: number;
  readonly Stop: number;
  readonly Ignore: number;
  readonly Migrate: number;
  readonly Preemptions: number;
}

export const placementStates = [
  'running',
  'starting',
  'failing',
  'waiting',
  'left-out',
  'unreachable',
  'complete',
] as const;

/**
 * Ours. GET /v1/job/:id/placements?state=S gives a list of these. A system job has one for each group on each node.
 * Any other job has one for each allocation and, while a group cannot be placed in full, one for each node left out.
 */
export interface WirePlacement {
  readonly TaskGroup: string;
  readonly NodeID: string;
  readonly NodeName: string;
  readonly Datacenter: string;
  readonly State: (typeof placementStates)[number];
  /** Empty when it has none. */
  readonly AllocID: string;
  readonly JobVersion: number | null;
  readonly Canary: boolean;
  /** Why it is not simply running the current version, as a clause, or empty. */
  readonly Reason: string;
  /** RFC 3339. When `min_healthy_time` ends, while it passes and awaits its verdict. An estimate: its agent judges. */
  readonly HealthyAt?: string;
  /** Likewise for `healthy_deadline`, while that is running. */
  readonly RequireHealthyBy?: string;
}
