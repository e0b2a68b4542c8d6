import type { JsonObject } from '../data.ts';
import type { JobType } from '../job.ts';
import type { WireNotice } from './error.ts';
import type { WireEvaluation } from './evaluation.ts';
import type { WireDesiredUpdates, WirePlacement } from './job.ts';
import type { JobDiff } from './job-diff.ts';

/** Ours. PUT /v1/apply applies manifests, whole or not at all. `?namespace=` is for those that name none. */
export interface WireApplyRequest {
  readonly Files: readonly WireFile[];
  readonly Projects?: readonly WireProject[];
  /** Where the jobs' anchors go. Refused if their data is on another node. */
  readonly NodeID?: string;
  /** Asks for every job's `Plan`. A project's jobs have one anyway. */
  readonly Plan?: boolean;
  /** `create` refuses what exists already. Absent is `apply`. */
  readonly Mode?: 'apply' | 'create';
  /** Answers the same, and changes nothing. */
  readonly DryRun?: boolean;
  /** For the jobs whose manifests give none. */
  readonly ChangeCause?: string;
  /**
   * Where the files come from, as `HOST:/absolute/folder`, or any name that the user chose. A resource belongs to the
   * set that applied it last. Absent, as for standard input, nothing changes hands.
   */
  readonly Set?: string;
  /** Removes what belongs to `Set` and is not in `Files`. */
  readonly Prune?: boolean;
  /** What a dry run showed as pruned. Nothing else is then pruned. Needed with `Prune`, except in a dry run. */
  readonly PruneOnly?: readonly WireResourceName[];
}

/** YAML, JSON, or HCL with pools and host configs. The rest is for HCL, so that the server reads what the sender did. */
export interface WireFile {
  readonly Name: string;
  readonly Text: string;
  readonly VariableFlags?: Readonly<Record<string, string>>;
  readonly VariableFiles?: readonly { readonly Name: string; readonly Text: string }[];
  /** What `file()` and its kin gave on the sender's machine, by call: `file("motd")`. */
  readonly Reads?: Readonly<Record<string, string | boolean | readonly string[]>>;
}

/** A Compose project, as the sender has translated it. */
export interface WireProject {
  /** For messages. */
  readonly File: string;
  readonly Namespace: string;
  /** Its files as written. They are stored without what looks like a secret. */
  readonly Source?: string;
  /** Each as PUT /v1/jobs takes it. */
  readonly Jobs: readonly JsonObject[];
  readonly Secrets: readonly { readonly Name: string; readonly Items: Readonly<Record<string, string>> }[];
}

/** Ours. PUT /v1/apply/delete removes all of these, or none. A Namespace takes what is in it along. */
export interface WireDeleteRequest {
  readonly Resources: readonly WireResourceName[];
  /** Leaves out of the answer what does not exist, rather than refuse. */
  readonly IgnoreNotFound?: boolean;
  readonly DryRun?: boolean;
}

export const resourceKinds = [
  'Namespace',
  'ConfigMap',
  'Secret',
  'Service',
  'Deployment',
  'DaemonSet',
  'StatefulSet',
  'Job',
  'CronJob',
  'PersistentVolumeClaim',
  'Ingress',
  'MachineConfigPool',
  'MachineConfig',
] as const;
/** `Job` is a job of any type. A Deployment is a service job, a DaemonSet a system job, and a CronJob a periodic one. */
export type ResourceKind = (typeof resourceKinds)[number];

/** Pools and host configs belong to the whole cluster. */
export function isClusterWide(kind: string): boolean {
  return kind === 'MachineConfigPool' || kind === 'MachineConfig';
}

export interface WireResourceName {
  readonly Kind: ResourceKind;
  /** A Namespace's is its own name. Empty for a pool or a host config. */
  readonly Namespace: string;
  readonly Name: string;
  /** To delete a job only if it is of this type. */
  readonly JobType?: JobType;
}

/** The answer to both. */
export interface WireApplyResponse {
  /** In the order of the request, and then what was pruned. */
  readonly Results: readonly WireResourceResult[];
  readonly Notices: readonly WireNotice[];
  readonly Index: number;
}

export interface WireResourceResult extends WireResourceName {
  readonly Outcome: 'created' | 'configured' | 'unchanged' | 'pruned' | 'deleted';
  /** On a job that was applied. */
  readonly Job?: {
    readonly Version: number;
    readonly EvalID: string;
    /** Empty when none is under way. */
    readonly DeploymentID: string;
    readonly FailedTGAllocs: WireEvaluation['FailedTGAllocs'];
    readonly Plan?: {
      readonly Diff: JobDiff;
      /** By group. */
      readonly Updates: Readonly<Record<string, WireDesiredUpdates>>;
      readonly LeftOut: readonly WirePlacement[];
      readonly Notes: readonly string[];
    };
  };
  /** On a Service that was applied. */
  readonly Address?: string;
}
