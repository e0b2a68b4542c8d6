import type { Frontend, IngressRoute } from '@roost/shared/frontend';
import { partsOfJobKey } from '@roost/shared/job';
import type { ServiceInstance } from '@roost/shared/lookup';
import { compareText } from '@roost/shared/text-order';
import type { Allocation } from '../state/records.ts';
import { scopedKeyOf } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import { endpointsOf, instanceOf } from './instances.ts';

export type Offer = Omit<ServiceInstance, 'namespace' | 'jobId' | 'allocationId' | 'node'>;

/**
 * A ready allocation is in the catalog, under a frontend's name, once for each port that an Ingress leads to. Its job
 * knows nothing of that, so an Ingress can change without any container being replaced.
 */
export function ingressOffersOf(state: State, allocation: Allocation): Offer[] {
  const { namespace } = partsOfJobKey(allocation.jobKey);
  const routes = ingressRoutesIn(state, namespace);
  const instance = routes.length > 0 && instanceOf(state, allocation);
  if (!instance) return [];
  return [...new Set(routes.map(({ service }) => service))].flatMap((name) => {
    const frontend = state.table('frontends').get(scopedKeyOf(namespace, name));
    if (!frontend) return [];
    const endpoints = endpointsOf(frontend, instance);
    return frontend.ports.flatMap((port, at) => {
      const own = routes.filter((route) => route.service === name && [port.name, port.port].includes(route.port));
      const endpoint = endpoints[at];
      if (!endpoint || own.length === 0 || port.protocol !== 'tcp') return [];
      const tags = ['traefik.enable=true', ...own.flatMap((route) => tagsOf(route, frontend, port))];
      const id = `${ingressIdPrefixOf(allocation)}${name}-${port.port}`;
      return { id, name, address: endpoint.address, port: endpoint.port, tags, meta: {}, isHealthy: true };
    });
  });
}

export function ingressIdPrefixOf({ id }: Allocation): string {
  return `_nomad-task-${id}-ingress-`;
}

export function ingressRoutesIn(state: State, namespace: string): IngressRoute[] {
  const own = [...state.table('ingresses').values()].filter((ingress) => ingress.namespace === namespace);
  return own.sort((a, b) => compareText(a.name, b.name)).flatMap(({ routes }) => routes);
}

function tagsOf(route: IngressRoute, frontend: Frontend, { name, port }: Frontend['ports'][number]): string[] {
  // Traefik assumes the same of a Service in Kubernetes.
  const scheme = port === 443 || name.startsWith('https') ? 'https' : 'http';
  const balancer = { 'server.scheme': scheme, ...frontend.balancer, ...route.balancer };
  const under = (prefix: string, settings: Readonly<Record<string, string>>): string[] =>
    Object.entries(settings)
      .sort(([a], [b]) => compareText(a, b))
      .map(([key, value]) => `traefik.http.${prefix}.${key}=${value}`);
  return [
    ...under(`routers.${route.name}`, { ...route.router, service: route.name }),
    ...under(`services.${route.name}.loadbalancer`, balancer),
  ];
}
