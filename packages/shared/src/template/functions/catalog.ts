import { createHash } from 'node:crypto';
import type { NodeEntry, ServiceInstance } from '../../lookup.ts';
import { compareText, sortedByKey } from '../../text-order.ts';
import type { Context, Library } from '../context.ts';
import { parseServiceQuery, splitAt } from '../queries.ts';
import { Fault } from '../template-error.ts';
import { type Dictionary, type Struct, stringDictionary } from '../value.ts';
import { ask } from './ask.ts';
import { any, count, text, variadic } from './define.ts';

/** Nomad's functions see one namespace and every instance. Consul's see all namespaces, and mind health. */
export const catalogFunctions: Library = {
  nomadService: variadic([any], text, (first, [key, query, extra], context) => {
    if ((key !== undefined && query === undefined) || extra !== undefined) {
      throw new Fault('it takes a name, or a count, a key and a name');
    }
    const all = instancesOf(query ?? text(first), context.sources.namespace, context);
    return (key === undefined ? all : chosen(all, count(first), key)).map(nomadInstance);
  }),
  nomadServices: variadic([], text, (_, context) =>
    summaries(instances({ namespace: context.sources.namespace }, context)),
  ),
  service: variadic([], text, (parts, context) => {
    const query = parts.join('|');
    const statuses = (parseServiceQuery(query).filter || 'passing').split(',').map((status) => status.trim());
    if (!statuses.every((status) => /^(any|passing|warning|critical|maintenance)$/.test(status))) {
      throw new Fault('the filter after "|" takes any, passing, warning, critical and maintenance');
    }
    return instancesOf(query, undefined, context)
      .filter((instance) => statuses.includes('any') || statuses.includes(statusOf(instance)))
      .map(consulInstance);
  }),
  services: variadic([], text, (parts, context) =>
    summaries(instances({}, context).filter(({ node }) => isIn(node, datacenterIn(parts)))),
  ),
  nodes: variadic([], text, (parts, context) =>
    nodes(context)
      .filter((node) => isIn(node, datacenterIn(parts)))
      .map(consulNode),
  ),
  node: variadic([], text, (parts, context) => {
    const [name] = splitAt(parts.join(''));
    const node = nodes(context).find((entry) => (name ? entry.name === name : entry.id === context.sources.nodeId));
    const hosted = instances({}, context).filter((instance) => instance.node.id === node?.id);
    if (!node && !name) context.waitFor('this node to be listed as up');
    return node
      ? { noun: "a node's entry", fields: { Node: consulNode(node), Services: hosted.map(hostedService) } }
      : null;
  }),
  datacenters: variadic([], any, (_, context) => [...new Set(nodes(context).map((node) => node.datacenter))].sort()),
};

function instances(scope: { namespace?: string; name?: string }, context: Context): ServiceInstance[] {
  const answer = ask({ kind: 'instances', ...scope }, scope.name ? `the service "${scope.name}"` : 'services', context);
  const found = answer?.kind === 'instances' ? answer.instances : [];
  context.charge(found.length * 4);
  return found.toSorted((a, b) => compareText(a.node.name, b.node.name) || compareText(a.id, b.id));
}

function instancesOf(query: string, namespace: string | undefined, context: Context): ServiceInstance[] {
  const { name, tag, datacenter } = parseServiceQuery(query);
  if (name === '') return [];
  // After a Nomad service's "@" comes a region, and Roost has one.
  if (namespace !== undefined) return tagged(instances({ namespace, name }, context), tag);
  return tagged(instances({ name }, context), tag).filter(({ node }) => isIn(node, datacenter));
}

function tagged(found: readonly ServiceInstance[], tag: string | undefined): ServiceInstance[] {
  return found.filter(({ tags }) => tag === undefined || tags.includes(tag));
}

function nodes(context: Context): NodeEntry[] {
  const answer = ask({ kind: 'nodes' }, 'nodes', context);
  const found = answer?.kind === 'nodes' ? answer.nodes : [];
  context.charge(found.length * 4);
  return found.toSorted((a, b) => compareText(a.name, b.name));
}

function datacenterIn(parts: readonly string[]): string | undefined {
  return parseServiceQuery(parts.join('')).datacenter;
}

function isIn(node: NodeEntry, datacenter: string | undefined): boolean {
  return datacenter === undefined || node.datacenter === datacenter;
}

/** Rendezvous hashing: an instance that comes or goes moves only the keys that choose it. */
function chosen(all: readonly ServiceInstance[], amount: number, key: string): ServiceInstance[] {
  return all
    .map((instance) => ({ instance, rank: createHash('sha256').update(`${instance.id}\0${key}`).digest('hex') }))
    .sort((a, b) => compareText(a.rank, b.rank))
    .slice(0, amount)
    .map(({ instance }) => instance);
}

function statusOf({ isHealthy }: ServiceInstance): string {
  return isHealthy ? 'passing' : 'critical';
}

function summaries(found: readonly ServiceInstance[]): Struct[] {
  const tagsByName = new Map<string, Set<string>>();
  for (const { name, tags } of found) tagsByName.set(name, new Set([...(tagsByName.get(name) ?? []), ...tags]));
  return sortedByKey(tagsByName).map(([Name, tags]) => ({
    noun: "a service's summary",
    fields: { Name, Tags: [...tags].sort() },
  }));
}

function nomadInstance({ id, name, node, address, port, tags, jobId, allocationId }: ServiceInstance): Struct {
  const place = { Node: node.id, Address: address, Port: BigInt(port), Datacenter: node.datacenter };
  const fields = { ID: id, Name: name, ...place, Tags: tags.toSorted(), JobID: jobId, AllocID: allocationId };
  return { noun: 'a Nomad service', fields };
}

function consulInstance(instance: ServiceInstance): Struct {
  const { node } = instance;
  const fields = {
    Node: node.name,
    NodeID: node.id,
    NodeAddress: node.address,
    NodeTaggedAddresses: taggedAddresses(node),
    NodeMeta: stringDictionary(node.meta),
    ServiceMeta: stringDictionary(instance.meta),
    Address: instance.address,
    ID: instance.id,
    Name: instance.name,
    Tags: instance.tags.toSorted(),
    Status: statusOf(instance),
    Port: BigInt(instance.port),
    Weights: { noun: 'a pair of weights', fields: { Passing: 1n, Warning: 1n } },
  };
  return { noun: 'a service', fields };
}

function hostedService({ id, name, tags, meta, port, address }: ServiceInstance): Struct {
  const labels = { Tags: tags.toSorted(), Meta: stringDictionary(meta) };
  return {
    noun: "a node's service",
    fields: { ID: id, Service: name, ...labels, Port: BigInt(port), Address: address },
  };
}

function consulNode(node: NodeEntry): Struct {
  const labels = { TaggedAddresses: taggedAddresses(node), Meta: stringDictionary(node.meta) };
  return {
    noun: 'a node',
    fields: { ID: node.id, Node: node.name, Address: node.address, Datacenter: node.datacenter, ...labels },
  };
}

function taggedAddresses({ address }: NodeEntry): Dictionary {
  const family = address.includes(':') ? 'ipv6' : 'ipv4';
  return stringDictionary({ lan: address, wan: address, [`lan_${family}`]: address, [`wan_${family}`]: address });
}
