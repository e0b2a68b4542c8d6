import type { Answer, Lookup, NodeEntry, ServiceInstance } from '../../lookup.ts';
import { compileTemplate } from '../compile.ts';
import type { Sources } from '../context.ts';
import { renderTemplate } from '../render.ts';

export interface Cluster {
  variables: Record<string, Record<string, string>>;
  instances: ServiceInstance[];
}

const nodes: NodeEntry[] = [1, 2].map((n) => ({
  id: `id-${n}`,
  name: `pi-${n}`,
  address: `192.168.50.${n}`,
  datacenter: `dc${n}`,
  meta: {},
}));

export function instance(name: string, port: number, rest: Partial<ServiceInstance> = {}): ServiceInstance {
  const node = nodes[port % 2];
  const owner = { namespace: 'default', jobId: name, allocationId: 'a' };
  return {
    id: `${name}-${port}`,
    name,
    ...owner,
    node,
    address: node.address,
    port,
    tags: [],
    meta: {},
    isHealthy: true,
    ...rest,
  };
}

export function answerFrom({ variables, instances }: Cluster, lookup: Lookup): Answer {
  if (lookup.kind === 'nodes') return { kind: 'nodes', nodes };
  if (lookup.kind === 'instances') {
    const isAsked = ({ name, namespace }: ServiceInstance) =>
      (lookup.name ?? name) === name && (lookup.namespace ?? namespace) === namespace;
    return { kind: 'instances', instances: instances.filter(isAsked) };
  }
  if (lookup.path.startsWith('closed')) return { kind: 'refused', message: `The task may not read "${lookup.path}".` };
  const stamps = { namespace: lookup.namespace, createIndex: 1, modifyIndex: 2, createdAtMs: 0, modifiedAtMs: 0 };
  const found = Object.entries(variables).filter(([path]) =>
    lookup.isPrefix ? path.startsWith(lookup.path) : path === lookup.path,
  );
  return { kind: 'variables', variables: found.map(([path, items]) => ({ path, items, ...stamps })) };
}

export function renderIn(cluster: Partial<Cluster>, text: string, failsOnMissingKey = false) {
  const sources: Sources = {
    ...{ allocationId: 'a', task: 'web', namespace: 'default', nodeId: 'id-1', seed: 'seed' },
    nowMs: () => Date.UTC(2026, 2, 5, 14, 7, 9),
    env: (name) => ({ HOME: '/root', EMPTY: '' })[name],
    lookup: (lookup) => answerFrom({ variables: {}, instances: [], ...cluster }, lookup),
    file: () => undefined,
    addresses: () => [
      { name: 'lo', address: '127.0.0.1', prefixLength: 8, isDefault: false },
      { name: 'docker0', address: '172.17.0.1', prefixLength: 16, isDefault: false },
      { name: 'eth0', address: '192.168.50.1', prefixLength: 24, isDefault: true },
    ],
  };
  return renderTemplate(compileTemplate(text), sources, failsOnMissingKey);
}
