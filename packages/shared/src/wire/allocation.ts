import type { Phase } from '../allocation.ts';
import type { Indexed, Timed } from './common.ts';
import type { WireAllocationMetric } from './evaluation.ts';
import type { WireJob } from './job.ts';

/**
 * Lists of these, newest first, come from GET /v1/allocations, /v1/job/:id/allocations,
 * /v1/deployment/allocations/:id and /v1/evaluation/:id/allocations.
 */
export interface WireAllocationStub extends Indexed, Timed {
  readonly ID: string;
  readonly EvalID: string;
  /** Such as `dns.server[0]`. */
  readonly Name: string;
  readonly Namespace: string;
  readonly NodeID: string;
  readonly NodeName: string;
  readonly JobID: string;
  readonly JobType: string;
  readonly JobVersion: number;
  readonly TaskGroup: string;
  readonly DesiredStatus: 'run' | 'stop';
  readonly DesiredDescription: string;
  /** `unknown` while its node is down, and `lost` once it has been given up on. */
  readonly ClientStatus: 'pending' | 'running' | 'complete' | 'failed' | 'unknown' | 'lost';
  readonly ClientDescription: string;
  readonly TaskStates: Readonly<Record<string, WireTaskState>>;
  /** Empty outside a deployment. */
  readonly DeploymentID: string;
  readonly DeploymentStatus: WireAllocationHealth | null;
  readonly PreviousAllocation: string;
  readonly AllocatedResources: WireAllocatedResources;
  /** Ours. What its agent last reported. */
  readonly Phase: Phase;
  /** Ours. Why it failed or what it is waiting for, or empty. */
  readonly Reason: string;
  /** Ours. Why it was judged as it was, or empty. */
  readonly HealthReason: string;
  /** Ours. It keeps data on its node, so its replacements go there too. */
  readonly HasData: boolean;
}

/** GET /v1/allocation/:id. GET /v1/node/:id/allocations gives a list. */
export interface WireAllocation extends WireAllocationStub {
  /** The version that it runs. Once that is no longer kept, only an outline with its group's and tasks' names. */
  readonly Job: WireJob;
  /** The one that replaces it, or empty. */
  readonly NextAllocation: string;
  readonly Resources: WireResources;
  readonly TaskResources: Readonly<Record<string, WireResources>>;
  readonly Metrics: WireAllocationMetric;
}

export interface WireAllocationHealth {
  /** Null until it is judged. */
  readonly Healthy: boolean | null;
  readonly Canary: boolean;
  readonly Timestamp: string | null;
  readonly ModifyIndex: number;
}

export interface WireTaskState {
  readonly State: 'pending' | 'running' | 'dead';
  readonly Failed: boolean;
  readonly Restarts: number;
  /** RFC 3339. */
  readonly StartedAt: string | null;
  readonly FinishedAt: string | null;
  readonly LastRestart: string | null;
  /** Oldest first. */
  readonly Events: readonly WireTaskEvent[];
}

export interface WireTaskEvent {
  readonly Type: string;
  readonly Time: number;
  readonly DisplayMessage: string;
  readonly Message: string;
  readonly ExitCode: number;
  readonly Details: Readonly<Record<string, string>>;
}

export interface WireResources {
  readonly CPU: number;
  readonly MemoryMB: number;
  readonly DiskMB: number;
}

export interface WireAllocatedResources {
  readonly Tasks: Readonly<
    Record<string, { readonly Cpu: { readonly CpuShares: number }; readonly Memory: { readonly MemoryMB: number } }>
  >;
  readonly Shared: {
    readonly DiskMB: number;
    readonly Ports: readonly WirePortMapping[];
    /** The same ports, in the older form that Nomad's CLI looks for before it shows any. */
    readonly Networks?: readonly { readonly IP: string; readonly ReservedPorts: readonly WirePortMapping[] }[];
  };
}

export interface WirePortMapping {
  readonly Label: string;
  readonly Value: number;
  /** 0 when it is the same as on the host. */
  readonly To: number;
  readonly HostIP: string;
}

/** GET /v1/allocation/:id/checks and GET /v1/client/allocation/:id/checks give a map of these by ID. */
export interface WireCheckStatus {
  readonly ID: string;
  readonly Check: string;
  readonly Group: string;
  readonly Task: string;
  readonly Service: string;
  readonly Mode: 'healthiness';
  readonly Status: 'pending' | 'success' | 'failure';
  readonly Output: string;
  /** In seconds. */
  readonly Timestamp: number;
}

/**
 * GET /v1/client/fs/logs/:alloc?task=T&type=stdout|stderr&follow=true&origin=start|end&offset=BYTES streams these, one
 * to a line, with `{}` as a heartbeat. With `&plain=true` it streams the log's own bytes.
 */
export interface WireLogFrame {
  /** Base64. */
  readonly Data?: string;
  readonly File?: string;
  readonly Offset?: number;
}
