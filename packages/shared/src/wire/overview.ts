import type { WireDiagnosis } from './common.ts';

/** Ours. GET /v1/overview?namespace=N. Its size follows the trouble, not the cluster. */
export interface WireOverview {
  /** Every job that is being rolled out, or of which all is not well, by name. */
  readonly Jobs: readonly WireJobConcern[];
  /** The first few by name. `Counts` has them all. */
  readonly DownNodes: readonly { readonly ID: string; readonly Name: string; readonly SinceMs: number }[];
  /** Stopped jobs and launched children are not counted. */
  readonly Counts: Readonly<Record<'Jobs' | 'RunningAllocations' | 'Nodes' | 'DownNodes' | 'DrainingNodes', number>>;
}

export interface WireJobConcern {
  readonly Namespace: string;
  readonly JobID: string;
  /**
   * `reverted` lasts for a day after `auto_revert`. `stuck` is any other wait for an operator, such as for room.
   * `troubled` may mend by itself.
   */
  readonly Kind: 'promotable' | 'paused' | 'failed' | 'reverted' | 'given-up' | 'stuck' | 'troubled' | 'rolling';
  readonly Diagnosis: WireDiagnosis;
  /** The deployment that this is about, if any. */
  readonly Deployment: {
    readonly ID: string;
    readonly JobVersion: number;
    readonly HealthyAllocs: number;
    readonly DesiredTotal: number;
  } | null;
  readonly Version: number;
  /** The latest version that was healthy. */
  readonly StableVersion: number | null;
}

/** Ours. GET /v1/agent/join-line */
export interface WireJoinLine {
  /** It holds the agents' join token. */
  readonly Line: string;
  /** The same for a host that has no Roost yet, which it installs as a service. */
  readonly InstallLine: string;
}
