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
