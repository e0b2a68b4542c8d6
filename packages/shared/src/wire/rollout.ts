import type { JobSource } from '../job.ts';
import type { WireDiagnosis } from './common.ts';
import type { WireRegisterResponse } from './job.ts';

type Labels = Readonly<Record<string, string>>;

/** Ours. GET /v1/rollouts gives a list: each job, counted as Kubernetes counts a Deployment. */
export interface WireRolloutStub {
  /** A service job is a Deployment, and a system job a DaemonSet. */
  readonly Kind: 'Deployment' | 'DaemonSet' | 'StatefulSet' | 'Job' | 'CronJob';
  /** Of a periodic job. */
  readonly Schedule?: { readonly Crons: readonly string[]; readonly TimeZone: string; readonly IsEnabled: boolean };
  readonly Namespace: string;
  readonly Name: string;
  readonly Type: string;
  /** A manifest's labels, or another job's meta. */
  readonly Labels: Labels;
  readonly Revision: number;
  readonly IsStopped: boolean;
  readonly IsPaused: boolean;
  readonly HasHeldChanges: boolean;
  readonly Desired: number;
  /** Those that run or are about to, of any version. */
  readonly Current: number;
  readonly Updated: number;
  readonly Ready: number;
  readonly Available: number;
  readonly Groups: readonly WireTemplate[];
  readonly CreateTime: number;
}

/** Ours. GET /v1/job/:id/rollout */
export interface WireRollout extends WireRolloutStub {
  readonly Status: 'progressing' | 'complete' | 'failed';
  /** Why it failed, as a clause, or empty. */
  readonly Reason: string;
  readonly Diagnosis: WireDiagnosis | null;
}

/** What each allocation of a group runs, and how they are replaced. */
export interface WireTemplate {
  readonly Name: string;
  readonly Count: number;
  readonly Labels: Labels;
  readonly Strategy: 'RollingUpdate' | 'Recreate' | 'Canary' | 'AllAtOnce';
  readonly MaxSurge: number | string;
  readonly MaxUnavailable: number | string;
  readonly Canary: number;
  readonly MinReadySeconds: number;
  readonly ProgressDeadlineSeconds: number;
  readonly Ports: readonly string[];
  readonly Containers: readonly WireContainer[];
}

export interface WireContainer {
  readonly Name: string;
  /** Empty for a task that is not a container. */
  readonly Image: string;
  readonly Command: readonly string[];
  /** It runs to its end before or after the others. */
  readonly IsHook: boolean;
  readonly CPU: number;
  readonly MemoryMB: number;
  /** A value from a ConfigMap or a Secret is only named. */
  readonly Env: readonly { readonly Name: string; readonly Value: string }[];
  readonly Probes: readonly { readonly Name: string; readonly Description: string }[];
}

/** Ours. GET /v1/job/:id/revisions gives a list, oldest first. */
export interface WireRevision {
  readonly Revision: number;
  readonly Version: number;
  readonly ChangeCause: string;
  readonly SubmitTime: number;
  readonly Groups: readonly WireTemplate[];
}

/** Ours. GET /v1/job/:id/source: the text to edit, with any held changes. JSON when the job has no text of its own. */
export interface WireSource {
  readonly Source: string;
  readonly Format: JobSource['format'];
  readonly VariableFlags: Labels;
  readonly Variables: string;
  readonly JobModifyIndex: number;
}

/** Ours. GET /v1/pods gives a list: the allocations that have not been stopped or replaced. */
export interface WirePod {
  readonly Namespace: string;
  /** JOB-HASH-ID, where ID is the start of the allocation's. */
  readonly Name: string;
  readonly AllocID: string;
  readonly JobID: string;
  readonly Labels: Labels;
  readonly NodeName: string;
  readonly NodeAddress: string;
  /** In kubectl's words, such as `Running` or `CrashLoopBackOff`. */
  readonly Status: string;
  /** What keeps it from being available, as a clause, or empty. */
  readonly Trouble: string;
  readonly Ports: readonly string[];
  readonly Containers: readonly WirePodContainer[];
  readonly CreateTime: number;
}

export interface WirePodContainer extends WireContainer {
  readonly State: 'pending' | 'running' | 'dead';
  readonly IsReady: boolean;
  readonly Restarts: number;
  /** Only with `?events=true`. */
  readonly Events?: readonly { readonly Type: string; readonly Time: number; readonly Message: string }[];
}

/** The answer to PUT /v1/job/:id/ scale, and (ours) undo, restart, images and manifest. */
export interface WireChangeResponse extends WireRegisterResponse {
  readonly Revision: number;
}

/** GET /v1/job/:id/scale */
export interface WireScaleStatus {
  readonly JobID: string;
  readonly Namespace: string;
  readonly JobCreateIndex: number;
  readonly JobModifyIndex: number;
  readonly JobStopped: boolean;
  readonly TaskGroups: Readonly<Record<string, WireGroupScale>>;
}

export interface WireGroupScale {
  readonly Desired: number;
  readonly Placed: number;
  readonly Running: number;
  readonly Healthy: number;
  readonly Unhealthy: number;
  readonly Events: null;
}
