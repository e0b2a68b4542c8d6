import { RoostError } from '@roost/shared/errors';
import { partsOfJobKey } from '@roost/shared/job';
import type { WireFrontend, WireServiceInstance, WireServiceList } from '@roost/shared/wire/frontend';
import { endpointsOf, instancesIn } from '../../catalog/instances.ts';
import { type Registration, registrationsOf } from '../../catalog/services.ts';
import { namespacesOf } from '../../commands/namespaces.ts';
import { compareText } from '../../state/canonical.ts';
import { type FrontendRecord, scopedKeyOf } from '../../state/resource-records.ts';
import type { State } from '../../state/state.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import type { Call, Reply, Route } from '../route.ts';
import { listFilter, oneNamespaceIn } from '../scope.ts';
import { nanoseconds, wireIndexes } from '../wire/stamps.ts';

export const frontendRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/frontends', access: 'read', summary: 'List Kubernetes Services', handle: list },
  { method: 'GET', path: '/v1/frontend/:id', access: 'read', summary: 'Read a Kubernetes Service', handle: read },
  { method: 'GET', path: '/v1/services', access: 'read', summary: 'List services', handle: listServices },
  {
    method: 'GET',
    path: '/v1/service/:id',
    access: 'read',
    summary: "List a service's instances",
    handle: readService,
  },
];

const catalogTopics = [topics.all('frontends'), topics.all('allocations'), topics.all('nodes')];

function list(call: Call): Promise<Reply> {
  const isWanted = listFilter(call.query);
  return readList<FrontendRecord>(call, {
    topics: catalogTopics,
    order: { keyOf: ({ namespace, name }) => scopedKeyOf(namespace, name), isReversedByDefault: false },
    select: ({ state }) => [...state.table('frontends').values()].filter((each) => isWanted(each.namespace, each.name)),
    show: ({ state }, frontend) => wireFrontend(state, frontend),
  });
}

function read(call: Call): Promise<Reply> {
  const namespace = oneNamespaceIn(call.query, 'Service');
  return readOne(call, catalogTopics, ({ state }) => {
    const frontend = state.table('frontends').get(scopedKeyOf(namespace, call.id));
    if (frontend) return wireFrontend(state, frontend);
    const message = `The namespace ${JSON.stringify(namespace)} has no Service ${JSON.stringify(call.id)}.`;
    throw new RoostError('not-found', message, { hint: 'List them: roost get services' });
  });
}

function listServices(call: Call): Promise<Reply> {
  const isWanted = listFilter(call.query);
  return readOne(call, catalogTopics, ({ state }) =>
    namespacesOf(state).flatMap(({ name: namespace }): WireServiceList[] => {
      const names = new Set(registrationsIn(state, namespace).map(({ name }) => name));
      const wanted = [...names].filter((name) => isWanted(namespace, name)).sort(compareText);
      const Services = wanted.map((ServiceName) => ({ ServiceName, Tags: [] }));
      return Services.length > 0 ? [{ Namespace: namespace, Services }] : [];
    }),
  );
}

function readService(call: Call): Promise<Reply> {
  const namespace = oneNamespaceIn(call.query, 'service');
  return readList<Registration>(call, {
    topics: catalogTopics,
    order: { keyOf: ({ id }) => id, isReversedByDefault: false },
    select: ({ state }) => registrationsIn(state, namespace).filter(({ name }) => name === call.id),
    show: (_, registration) => wireInstance(registration),
  });
}

function registrationsIn(state: State, namespace: string): Registration[] {
  return instancesIn(state, namespace).flatMap(registrationsOf);
}

function wireFrontend(state: State, frontend: FrontendRecord): WireFrontend {
  const endpoints = instancesIn(state, frontend.namespace).map((instance) => endpointsOf(frontend, instance));
  return {
    Namespace: frontend.namespace,
    Name: frontend.name,
    Address: frontend.address,
    Selector: frontend.selector,
    Ports: frontend.ports.map(({ name, protocol, port, target }, at) => ({
      Name: name,
      Protocol: protocol,
      Port: port,
      Target: target,
      Endpoints: endpoints
        .flatMap((each) => each[at] ?? [])
        .map((each) => ({ AllocID: each.allocationId, Address: each.address, Port: each.port })),
    })),
    CreateTime: nanoseconds(frontend.createdAtMs),
    ...wireIndexes(frontend),
  };
}

function wireInstance({ id, name, port, instance: { allocation, node } }: Registration): WireServiceInstance {
  const { namespace, jobId } = partsOfJobKey(allocation.jobKey);
  return {
    ID: id,
    ServiceName: name,
    Namespace: namespace,
    NodeID: node.id,
    Datacenter: node.datacenter,
    JobID: jobId,
    AllocID: allocation.id,
    Tags: [],
    Address: node.address,
    Port: port,
    // A report that changes nothing shown here must not wake a blocking query.
    CreateIndex: allocation.createIndex,
    ModifyIndex: allocation.createIndex,
  };
}
