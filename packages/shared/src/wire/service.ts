import type { Indexed } from './common.ts';

/** GET /v1/services gives a list, with one entry for each namespace. */
export interface WireServiceList {
  readonly Namespace: string;
  readonly Services: readonly WireServiceStub[];
}

export interface WireServiceStub {
  readonly ServiceName: string;
  /** Those of all its instances. */
  readonly Tags: readonly string[];
  /** Ours, with `all`. */
  readonly Instances?: number;
  readonly HealthyInstances?: number;
}

/** GET /v1/service/:name gives a list. */
export interface WireServiceInstance extends Indexed {
  readonly ID: string;
  readonly ServiceName: string;
  readonly Namespace: string;
  readonly NodeID: string;
  readonly Datacenter: string;
  readonly JobID: string;
  readonly AllocID: string;
  readonly Tags: readonly string[];
  readonly Address: string;
  /** 0 for a service with no port. */
  readonly Port: number;
  /** The rest are ours. */
  readonly NodeName: string;
  readonly Meta: Readonly<Record<string, string>>;
  readonly Healthy: boolean;
}
