import { RoostError } from '@roost/shared/errors';
import { portsOnNodesOf } from '@roost/shared/frontend';
import type { WireFrontend } from '@roost/shared/wire/frontend';
import { endpointsOf, instancesIn } from '../../catalog/instances.ts';
import { type FrontendRecord, scopedKeyOf } from '../../state/resource-records.ts';
import type { State } from '../../state/state.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import type { Call, Reply, Route } from '../route.ts';
import { listFilter, oneNamespaceIn } from '../scope.ts';
import { nanoseconds, wireIndexes } from '../wire/stamps.ts';
import { listClaims, listIngresses } from '../workloads/declared.ts';

export const frontendRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/frontends', access: 'read', summary: 'List Kubernetes Services', handle: list },
  { method: 'GET', path: '/v1/frontend/:id', access: 'read', summary: 'Read a Kubernetes Service', handle: read },
  { method: 'GET', path: '/v1/ingresses', access: 'read', summary: 'List Ingresses', handle: listIngresses },
  { method: 'GET', path: '/v1/claims', access: 'read', summary: 'List PersistentVolumeClaims', handle: listClaims },
];

const catalogTopics = [topics.all('frontends'), topics.all('allocations'), topics.all('nodes')];

function list(call: Call): Promise<Reply> {
  const isWanted = listFilter(call.query);
  return readList<FrontendRecord>(call, {
    topics: catalogTopics,
    order: { keyOf: ({ namespace, name }) => scopedKeyOf(namespace, name) },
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

function wireFrontend(state: State, frontend: FrontendRecord): WireFrontend {
  const endpoints = instancesIn(state, frontend.namespace).map((instance) => endpointsOf(frontend, instance));
  const isOnNodes = frontend.ports.flatMap(portsOnNodesOf).length > 0;
  const nodes = isOnNodes ? [...state.table('nodes').values()] : [];
  return {
    Namespace: frontend.namespace,
    Name: frontend.name,
    Type: frontend.type ?? 'ClusterIP',
    ExternalName: frontend.externalName,
    Address: frontend.address,
    NodeAddresses: nodes
      .filter(({ status }) => status === 'ready')
      .map(({ address }) => address)
      .sort(),
    Selector: frontend.selector,
    Ports: frontend.ports.map(({ name, protocol, port, target, nodePort }, at) => ({
      Name: name,
      Protocol: protocol,
      Port: port,
      Target: target,
      NodePort: nodePort,
      Endpoints: endpoints
        .flatMap((each) => each[at] ?? [])
        .map((each) => ({ AllocID: each.allocationId, Address: each.address, Port: each.port })),
    })),
    CreateTime: nanoseconds(frontend.createdAtMs),
    ...wireIndexes(frontend),
  };
}
