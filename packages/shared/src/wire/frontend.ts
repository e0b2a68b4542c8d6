import type { Indexed } from './common.ts';

/** Ours. GET /v1/frontend/:name: a Kubernetes Service. GET /v1/frontends gives a list. */
export interface WireFrontend extends Indexed {
  readonly Namespace: string;
  readonly Name: string;
  readonly Address: string;
  readonly Selector: Readonly<Record<string, string>>;
  readonly Ports: readonly WireFrontendPort[];
  readonly CreateTime: number;
}

export interface WireFrontendPort {
  readonly Name: string;
  readonly Protocol: 'tcp' | 'udp';
  readonly Port: number;
  readonly Target: string | number;
  /** The ready instances, by their node's address and their port on it. */
  readonly Endpoints: readonly { readonly AllocID: string; readonly Address: string; readonly Port: number }[];
}

/** GET /v1/services gives a list: the names in `service` blocks that have a ready instance. */
export interface WireServiceList {
  readonly Namespace: string;
  readonly Services: readonly { readonly ServiceName: string; readonly Tags: readonly string[] }[];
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
}
