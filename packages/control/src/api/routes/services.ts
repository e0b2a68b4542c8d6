import { createHash } from 'node:crypto';
import { RoostError } from '@roost/shared/errors';
import type { ServiceInstance } from '@roost/shared/lookup';
import { compareText } from '@roost/shared/text-order';
import type { WireServiceInstance, WireServiceList, WireServiceStub } from '@roost/shared/wire/service';
import { findInstances, registeredBy } from '../../catalog/registrations.ts';
import { amendAllocation } from '../../state/changes.ts';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import type { Query } from '../query.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { jobKeyIn, listFilter, oneNamespaceIn, requireHead, requireRecord } from '../scope.ts';
import { readServiceFilter } from './service-filter.ts';

const reading = { method: 'GET', access: 'read-services' } as const;

export const serviceRoutes: readonly Route[] = [
  { ...reading, path: '/v1/services', summary: 'List services', handle: list },
  { ...reading, path: '/v1/service/:path', summary: "List a service's instances", handle: read },
  { ...reading, path: '/v1/job/:job/services', summary: "List a job's service instances", handle: ofJob },
  { ...reading, path: '/v1/allocation/:id/services', summary: "List an allocation's services", handle: ofAllocation },
  {
    method: 'DELETE',
    path: '/v1/service/:path',
    access: 'write',
    summary: 'Take an instance, given as NAME/ID, out of the catalog',
    handle: remove,
  },
];

function list(call: Call): Promise<Reply> {
  const select = selector(call.query);
  const showsCounts = call.query.flag('all') ?? false;
  return readOne(call, [topics.services], ({ state }) =>
    grouped(select(state), ({ Namespace }) => Namespace).map(
      ([Namespace, instances]): WireServiceList => ({
        Namespace,
        Services: grouped(instances, ({ ServiceName }) => ServiceName).map((each) => stubOf(...each, showsCounts)),
      }),
    ),
  );
}

function read(call: Call): Promise<Reply> {
  const select = selector(call.query);
  const choose = chooser(call.query.text('choose'));
  return readList<WireServiceInstance>(call, {
    topics: [topics.service(call.id)],
    order: { keyOf: ({ ID }) => ID },
    select: ({ state }) => choose(select(state, call.id)),
    show: (_, instance) => instance,
  });
}

function ofJob(call: Call): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  return readOne(call, [topics.ofJob('allocations', jobKey)], ({ state }) =>
    instancesOf(state, [...state.allocationsOf(requireHead(state, jobKey).key)]),
  );
}

function ofAllocation(call: Call): Promise<Reply> {
  return readOne(call, [topics.one('allocations', call.id)], ({ state }) =>
    instancesOf(state, [requireRecord(state, 'allocations', call.id)]),
  );
}

async function remove(call: Call): Promise<Reply> {
  const namespace = oneNamespaceIn(call.query, 'service');
  const [name = '', id] = call.id.split(/\/(.*)/s);
  const index = await call.cluster.execute((transaction) => {
    const { state, context } = transaction;
    const instance = findInstances(state, { namespace, name }).find((each) => each.id === id);
    if (!instance) {
      const message = `service registration not found: ${JSON.stringify(name)} has no instance ${JSON.stringify(id ?? '')}.`;
      throw new RoostError('not-found', message, { hint: 'List their ids: roost service info -verbose NAME' });
    }
    const allocation = requireRecord(state, 'allocations', instance.allocationId);
    const deletedServiceIds = [...(allocation.deletedServiceIds ?? []), instance.id];
    transaction.apply([amendAllocation(allocation, { deletedServiceIds }, context.nowMs)]);
    return transaction.index;
  });
  return json(null, index);
}

/** Clients such as Traefik send traffic to whatever is listed, so the unhealthy are left out unless `all` is given. */
function selector(query: Query): (state: State, name?: string) => WireServiceInstance[] {
  const isWanted = listFilter(query);
  const passes = readServiceFilter(query.text('filter'));
  const wantsAll = query.flag('all') ?? false;
  return (state, name) =>
    findInstances(state, { name })
      .filter((each) => (wantsAll || each.isHealthy) && isWanted(each.namespace, each.name))
      .map((each) => wireInstance(state, each))
      .filter(passes);
}

/** `2|key` picks two by rendezvous hashing, so a key keeps its picks while other instances come and go. */
function chooser(choice: string | undefined): (instances: WireServiceInstance[]) => WireServiceInstance[] {
  if (choice === undefined) return (instances) => instances;
  const [, count, key] = /^(\d+)\|(.+)$/s.exec(choice) ?? [];
  if (!key) throw new RoostError('invalid', 'The query parameter "choose" should be a count and a key, such as 2|abc.');
  return (instances) =>
    instances
      .map((instance) => ({ instance, rank: createHash('sha256').update(`${key} ${instance.ID}`).digest('hex') }))
      .sort((a, b) => compareText(a.rank, b.rank))
      .slice(0, Number(count))
      .map(({ instance }) => instance);
}

function instancesOf(state: State, allocations: readonly Allocation[]): WireServiceInstance[] {
  const instances = allocations.flatMap((allocation) => registeredBy(state, allocation));
  return instances.sort((a, b) => compareText(a.id, b.id)).map((instance) => wireInstance(state, instance));
}

function grouped<Item>(items: readonly Item[], nameOf: (item: Item) => string): [string, Item[]][] {
  const groups = new Map<string, Item[]>(items.map((item) => [nameOf(item), []]));
  for (const item of items) groups.get(nameOf(item))?.push(item);
  return [...groups].sort(([a], [b]) => compareText(a, b));
}

function stubOf(ServiceName: string, instances: readonly WireServiceInstance[], showsCounts: boolean): WireServiceStub {
  const Tags = [...new Set(instances.flatMap((each) => each.Tags))].sort(compareText);
  const counts = { Instances: instances.length, HealthyInstances: instances.filter((each) => each.Healthy).length };
  return { ServiceName, Tags, ...(showsCounts ? counts : {}) };
}

function wireInstance(state: State, instance: ServiceInstance): WireServiceInstance {
  // Its modifyIndex rises with reports that change nothing shown here, which must not wake a blocking query.
  const { createIndex } = requireRecord(state, 'allocations', instance.allocationId);
  return {
    ID: instance.id,
    ServiceName: instance.name,
    Namespace: instance.namespace,
    NodeID: instance.node.id,
    NodeName: instance.node.name,
    Datacenter: instance.node.datacenter,
    JobID: instance.jobId,
    AllocID: instance.allocationId,
    Tags: instance.tags,
    Meta: instance.meta,
    Address: instance.address,
    Port: instance.port,
    Healthy: instance.isHealthy,
    CreateIndex: createIndex,
    ModifyIndex: createIndex,
  };
}
