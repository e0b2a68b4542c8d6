import type { Indexed } from './common.ts';

/** Ours. GET /v1/frontend/:name: a Kubernetes Service. GET /v1/frontends gives a list. */
export interface WireFrontend extends Indexed {
  readonly Namespace: string;
  readonly Name: string;
  readonly Type: 'ClusterIP' | 'NodePort' | 'LoadBalancer' | 'Headless' | 'ExternalName';
  readonly ExternalName?: string;
  readonly Address: string;
  /** Of the nodes that are up, if it has a port on them. */
  readonly NodeAddresses: readonly string[];
  readonly Selector: Readonly<Record<string, string>>;
  readonly Ports: readonly WireFrontendPort[];
  readonly CreateTime: number;
}

export interface WireFrontendPort {
  readonly Name: string;
  readonly Protocol: 'tcp' | 'udp';
  readonly Port: number;
  readonly Target: string | number;
  readonly NodePort?: number;
  /** The ready instances, by their node's address and their port on it. */
  readonly Endpoints: readonly { readonly AllocID: string; readonly Address: string; readonly Port: number }[];
}

/** Ours. GET /v1/ingresses gives a list of these. */
export interface WireIngress extends Indexed {
  readonly Namespace: string;
  readonly Name: string;
  readonly Routes: readonly {
    readonly Host: string;
    readonly Path: string;
    readonly Service: string;
    readonly Port: string | number;
    /** Traefik's settings, such as `rule`. */
    readonly Router: Readonly<Record<string, string>>;
  }[];
}

/** Ours. GET /v1/claims gives a list of these: the PersistentVolumeClaims that were applied. */
export interface WireClaim extends Indexed {
  readonly Namespace: string;
  readonly Name: string;
  readonly Size: string;
  /** A Docker volume, a host's folder or an NFS share. */
  readonly Volume: string;
  /** Empty until a pod has used it, and for a share. */
  readonly NodeName: string;
}
