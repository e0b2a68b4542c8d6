import { RoostError } from '@roost/shared/errors';
import type { NodeEntry, ServiceInstance } from '@roost/shared/lookup';
import type { Directory } from '../directory.ts';

export interface Call {
  readonly directory: Directory;
  /** This agent's. */
  readonly nodeId: string;
  /** Where the client reached us. */
  readonly origin: string;
  /** What stands for the `*` of the route's path. */
  readonly subject: string;
  readonly query: URLSearchParams;
}

/** By path after /v1/. Each gives the JSON of Consul's route of that name. */
export const routes: ReadonlyMap<string, (call: Call) => Promise<unknown>> = new Map(
  Object.entries({
    'catalog/services': listServices,
    'catalog/service/*': async (call: Call) => (await instancesNamed(call)).map(catalogEntryOf),
    'catalog/nodes': async (call: Call) => (await nodesFor(call)).map(wireNodeOf),
    'catalog/datacenters': async ({ directory }: Call) =>
      [...new Set((await directory.nodes()).map(({ datacenter }) => datacenter))].sort(),
    'health/service/*': listHealth,
    'health/checks/*': async (call: Call) => (await instancesNamed(call)).map(checkOf),
    'health/state/*': listChecks,
    'agent/self': describeAgent,
    // Clients only look whether there is one, and this agent answers with or without a server.
    'status/leader': async ({ origin }: Call) => origin,
    'status/peers': async ({ origin }: Call) => [origin],
  }),
);

async function listServices(call: Call): Promise<object> {
  const tags = new Map<string, string[]>();
  for (const { name, tags: own } of await instancesFor(call)) {
    tags.set(name, [...new Set([...(tags.get(name) ?? []), ...own])]);
  }
  return Object.fromEntries(tags);
}

async function listHealth(call: Call): Promise<object[]> {
  const wantsPassing = /^(|1|t|true)$/i.test(call.query.get('passing') ?? 'false');
  const instances = (await instancesNamed(call)).filter(({ isHealthy }) => isHealthy || !wantsPassing);
  return instances.map((instance) => {
    const { id, name, tags, meta, address, port, node } = instance;
    const service = { ID: id, Service: name, Tags: tags, Meta: meta, Address: address, Port: port, Weights: weights };
    return { Node: wireNodeOf(node), Service: service, Checks: [checkOf(instance)] };
  });
}

async function listChecks(call: Call): Promise<object[]> {
  const { subject } = call;
  if (!['any', 'passing', 'warning', 'critical'].includes(subject)) {
    throw new RoostError('invalid', 'The state must be any, passing, warning or critical.');
  }
  return (await instancesFor(call)).filter((each) => [statusOf(each), 'any'].includes(subject)).map(checkOf);
}

async function describeAgent({ directory, nodeId }: Call): Promise<object> {
  const node = (await directory.nodes()).find(({ id }) => id === nodeId);
  if (!node) throw new RoostError('unavailable', "This agent's node is not up.");
  return {
    Config: { Datacenter: node.datacenter, NodeName: node.name, NodeID: node.id, Server: false },
    Member: { Name: node.name, Addr: node.address },
    Meta: node.meta,
  };
}

async function instancesNamed(call: Call): Promise<ServiceInstance[]> {
  const isSame = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
  const wanted = call.query.getAll('tag').filter(Boolean);
  return (await instancesFor(call)).filter(
    ({ name, tags }) => isSame(name, call.subject) && wanted.every((each) => tags.some((tag) => isSame(tag, each))),
  );
}

async function instancesFor({ directory, query }: Call): Promise<ServiceInstance[]> {
  return (await directory.instances()).filter(({ node }) => isSelected(node, query));
}

async function nodesFor({ directory, query }: Call): Promise<NodeEntry[]> {
  return (await directory.nodes()).filter((node) => isSelected(node, query));
}

function isSelected({ datacenter, meta }: NodeEntry, query: URLSearchParams): boolean {
  const pairs = Object.entries(meta).map(([key, value]) => `${key}:${value}`);
  const isThere = (query.get('dc') || datacenter) === datacenter;
  return isThere && query.getAll('node-meta').every((pair) => pairs.includes(pair));
}

const weights = { Passing: 1, Warning: 1 };

function wireNodeOf({ id, name, address, datacenter, meta }: NodeEntry): Record<string, unknown> {
  const addresses = { lan: address, wan: address };
  return { ID: id, Node: name, Address: address, Datacenter: datacenter, TaggedAddresses: addresses, Meta: meta };
}

function catalogEntryOf(instance: ServiceInstance): object {
  const { Meta, ...node } = wireNodeOf(instance.node);
  return {
    ...node,
    NodeMeta: Meta,
    ...serviceNamesOf(instance),
    ServiceAddress: instance.address,
    ServicePort: instance.port,
    ServiceMeta: instance.meta,
    ServiceWeights: weights,
  };
}

/** One check stands for all of an instance's, since an agent learns only their sum. */
function checkOf(instance: ServiceInstance): object {
  const names = { CheckID: `service:${instance.id}`, Name: `Checks of ${instance.name}`, Node: instance.node.name };
  return { ...names, Status: statusOf(instance), Notes: '', Output: '', ...serviceNamesOf(instance) };
}

function serviceNamesOf({ id, name, tags }: ServiceInstance): object {
  return { ServiceID: id, ServiceName: name, ServiceTags: tags };
}

function statusOf({ isHealthy }: ServiceInstance): string {
  return isHealthy ? 'passing' : 'critical';
}
