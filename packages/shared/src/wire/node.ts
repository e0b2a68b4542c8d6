import type { Indexed } from './common.ts';

/** GET /v1/nodes gives a list of these, by name. */
export interface WireNodeStub extends Indexed {
  readonly ID: string;
  readonly Name: string;
  readonly Address: string;
  readonly Datacenter: string;
  readonly NodeClass: string;
  /** The pool that its agent names, or else the one that selects it. */
  readonly NodePool: string;
  /** Ours. An operator's labels, over its agent's meta. */
  readonly Labels: Readonly<Record<string, string>>;
  /** Ours. The rendered config that it has. */
  readonly HostConfig: string;
  /** Ours. Null unless its host is being updated, or is degraded. */
  readonly HostUpdate: { readonly Step: string; readonly IsDegraded: boolean; readonly Reason: string } | null;
  readonly Version: string;
  readonly Drain: boolean;
  readonly LastDrain: WireLastDrain | null;
  readonly SchedulingEligibility: WireEligibility;
  /** A disconnected node fell silent along with most others, and is still waited for. */
  readonly Status: 'ready' | 'disconnected' | 'down';
  readonly StatusDescription: string;
  readonly Drivers: Readonly<Record<string, WireDriver>>;
  readonly NodeResources: WireNodeResources;
  readonly ReservedResources: WireReservedResources;
  /** Only `os.name`, and only with `?os=true`. */
  readonly Attributes?: Readonly<Record<string, string>>;
}

/** GET /v1/node/:id */
export interface WireNode extends WireNodeStub {
  readonly Attributes: Readonly<Record<string, string>>;
  readonly Meta: Readonly<Record<string, string>>;
  /** Null unless it is draining. */
  readonly DrainStrategy: WireDrainStrategy | null;
  /** In seconds. */
  readonly StatusUpdatedAt: number;
  /** Ours. What the agent's own configuration allows. */
  readonly Consents: readonly string[];
}

export interface WireDrainStrategy {
  /** 0 for none, and -1 for a forced drain. */
  readonly Deadline: number;
  readonly IgnoreSystemJobs: boolean;
  /** RFC 3339. */
  readonly ForceDeadline: string | null;
  readonly StartedAt: string | null;
}

export interface WireLastDrain {
  readonly Status: 'draining' | 'complete' | 'canceled';
  /** RFC 3339. */
  readonly StartedAt: string | null;
  readonly UpdatedAt: string | null;
  readonly Meta: Readonly<Record<string, string>>;
}

export type WireEligibility = 'eligible' | 'ineligible';

export interface WireDriver {
  readonly Detected: boolean;
  readonly Healthy: boolean;
  readonly HealthDescription: string;
}

interface WireCapacity {
  readonly Cpu: { readonly CpuShares: number };
  readonly Memory: { readonly MemoryMB: number };
  readonly Disk: { readonly DiskMB: number };
}

export interface WireNodeResources extends WireCapacity {
  readonly MinDynamicPort: number;
  readonly MaxDynamicPort: number;
}

export interface WireReservedResources extends WireCapacity {
  readonly Networks: { readonly ReservedHostPorts: string };
}

/** PUT /v1/node/:id/eligibility */
export interface WireEligibilityRequest {
  readonly Eligibility: WireEligibility;
}

/** The answer to that, and to PUT /v1/node/:id/drain and /purge. */
export interface WireNodeUpdateResponse {
  readonly EvalIDs: readonly string[];
  readonly NodeModifyIndex: number;
  readonly Index: number;
}
