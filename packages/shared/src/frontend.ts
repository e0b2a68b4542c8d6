import * as v from 'valibot';
import { type Data, portNumber, portProtocol } from './data.ts';

/** A stable address in front of the ready allocations of whichever groups have its labels: a Kubernetes Service. */
export interface Frontend {
  readonly namespace: string;
  readonly name: string;
  /** Absent for ClusterIP. */
  readonly type?: 'NodePort' | 'LoadBalancer' | 'Headless' | 'ExternalName';
  /** The host that its name stands for, in place of its address. */
  readonly externalName?: string;
  readonly selector: Readonly<Record<string, string>>;
  readonly ports: readonly FrontendPort[];
  /** Settings of Traefik's load balancer, for the Ingresses that lead here. */
  readonly balancer?: Readonly<Record<string, string>>;
}

export interface FrontendPort {
  /** May be empty when there is only one. */
  readonly name: string;
  readonly protocol: 'tcp' | 'udp';
  readonly port: number;
  /** The label of one of the group's ports, or the number that one has inside the group's network. */
  readonly target: string | number;
  /** A port of every node that leads here. 0 asks the server to choose one. */
  readonly nodePort?: number;
  /** `port` itself leads here on every node. */
  readonly isOnNodes?: boolean;
}

export function portsOnNodesOf({ port, nodePort, isOnNodes }: FrontendPort): number[] {
  return [...new Set([...(isOnNodes ? [port] : []), ...(nodePort === undefined ? [] : [nodePort])])];
}

/** Frontends are NAME.NAMESPACE.svc under this. */
export const clusterDomain = 'cluster.local';

/** HTTP routes to frontends, which the catalog shows as Traefik's tags. */
export interface Ingress {
  readonly namespace: string;
  readonly name: string;
  readonly routes: readonly IngressRoute[];
}

export interface IngressRoute {
  /** Of its router and its service in Traefik, which has one set of names for all namespaces. */
  readonly name: string;
  /** Empty for any. */
  readonly host: string;
  readonly path: string;
  /** A frontend in the same namespace, and the name or number of one of its ports. */
  readonly service: string;
  readonly port: string | number;
  /** Traefik's settings, such as `rule` and `tls.certresolver`. */
  readonly router: Readonly<Record<string, string>>;
  readonly balancer: Readonly<Record<string, string>>;
}

/** What a task's environment says about a frontend. */
export const frontendLinkSchema = v.object({
  name: v.string(),
  address: v.string(),
  ports: v.array(v.object({ name: v.string(), protocol: portProtocol, port: portNumber })),
});
export type FrontendLink = Data<typeof frontendLinkSchema>;

/** Where connections to one port of a frontend go. With no endpoints they are refused. */
export const routeSchema = v.object({
  address: v.pipe(v.string(), v.ipv4()),
  protocol: portProtocol,
  port: portNumber,
  /** Ports of the node's own addresses that lead to the same endpoints. */
  nodePorts: v.optional(v.array(portNumber)),
  endpoints: v.array(v.object({ address: v.pipe(v.string(), v.ipv4()), port: portNumber })),
});
export type Route = Data<typeof routeSchema>;
