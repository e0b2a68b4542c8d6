import type { ServiceReport } from '@roost/shared/allocation';
import { partsOfJobKey } from '@roost/shared/job';
import type { NodeEntry, ServiceInstance } from '@roost/shared/lookup';
import { isSameData } from '@roost/shared/same-data';
import { compareText } from '@roost/shared/text-order';
import type { Applied } from '../state/changes.ts';
import { isLive } from '../state/lifecycle.ts';
import type { Allocation, Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { ingressOffersOf, ingressRoutesIn, type Offer } from './ingress-offers.ts';
import { allocationsIn } from './instances.ts';

export interface ServiceName {
  readonly namespace: string;
  readonly name: string;
}

/** The catalog is worked out from reports and never stored, so nothing in it can outlive its allocation or node. */
export function findInstances(state: State, { namespace, name }: Partial<ServiceName>): ServiceInstance[] {
  const names = name === undefined ? [...state.services.names()] : [name];
  const ids = new Set(names.flatMap((each) => [...state.services.allocationIdsOf(each)]));
  const ingresses = [...state.table('ingresses').values()].filter(
    (each) =>
      (namespace ?? each.namespace) === each.namespace &&
      each.routes.some(({ service }) => (name ?? service) === service),
  );
  for (const routed of new Set(ingresses.map((each) => each.namespace))) {
    for (const { id } of allocationsIn(state, routed)) ids.add(id);
  }
  return [...ids]
    .flatMap((id) => state.table('allocations').get(id) ?? [])
    .flatMap((allocation) => registeredBy(state, allocation))
    .filter((each) => (name ?? each.name) === each.name && (namespace ?? each.namespace) === each.namespace)
    .sort((a, b) => compareText(a.name, b.name) || compareText(a.id, b.id));
}

export function registeredBy(state: State, allocation: Allocation): ServiceInstance[] {
  const node = nodeEntryOf(state.node(allocation.nodeId));
  if (!node) return [];
  const owner = { ...partsOfJobKey(allocation.jobKey), allocationId: allocation.id, node };
  const routed = ingressOffersOf(state, allocation).filter(({ id }) => !allocation.deletedServiceIds?.includes(id));
  return [...offersOf(allocation), ...routed].map((offer) => ({ ...offer, ...owner }));
}

/** Absent for a node that is down. */
export function nodeEntryOf(node: Node | undefined): NodeEntry | undefined {
  if (node?.status !== 'ready') return undefined;
  const { id, name, address, datacenter, meta } = node;
  return { id, name, address, datacenter, meta };
}

export function changesNodeEntry(change: Applied): boolean {
  return change.table === 'nodes' && !isSameData(nodeEntryOf(change.before) ?? {}, nodeEntryOf(change.value) ?? {});
}

/** The services whose instances a change may have altered. */
export function servicesChangedBy(state: State, change: Applied): ServiceName[] {
  return [...reportedChangedBy(state, change), ...routedChangedBy(state, change)];
}

/** Those that an Ingress puts in the catalog. */
function routedChangedBy(state: State, change: Applied): ServiceName[] {
  const routedIn = (namespace: string): ServiceName[] =>
    ingressRoutesIn(state, namespace).map(({ service }) => ({ namespace, name: service }));
  const routedTo = ({ jobKey }: Allocation): ServiceName[] => routedIn(partsOfJobKey(jobKey).namespace);
  if (changesNodeEntry(change)) return state.allocationsOn(change.key).flatMap(routedTo);
  switch (change.table) {
    case 'ingresses':
      return [change.before, change.value].flatMap(
        (ingress) => ingress?.routes.map(({ service }) => ({ namespace: ingress.namespace, name: service })) ?? [],
      );
    case 'frontends':
      return [change.value ?? change.before ?? []].flat().flatMap(({ namespace }) => routedIn(namespace));
    case 'allocations':
      return [change.value ?? change.before ?? []].flat().flatMap(routedTo);
    default:
      return [];
  }
}

function reportedChangedBy(state: State, change: Applied): ServiceName[] {
  if (changesNodeEntry(change)) return state.allocationsOn(change.key).flatMap(namesOf);
  if (change.table !== 'allocations') return [];
  const names = [...namesOf(change.before), ...namesOf(change.value)];
  return names.length === 0 || isSameData(offersOf(change.before), offersOf(change.value)) ? [] : names;
}

/** Each id holds for as long as its block keeps its name and port. */
export function identified({ id, group, report }: Allocation): (ServiceReport & { readonly id: string })[] {
  const counts = new Map<string, number>();
  return (report.services ?? []).map((service) => {
    const stem = `_nomad-task-${id}-${service.task ?? `group-${group}`}-${service.name}-${service.port}`;
    const count = (counts.get(stem) ?? 0) + 1;
    counts.set(stem, count);
    return { ...service, id: count === 1 ? stem : `${stem}-${count}` };
  });
}

export function offersOf(allocation: Allocation | undefined): Offer[] {
  if (!allocation?.report.services?.length || !isLive(allocation)) return [];
  const isCanary = allocation.role === 'canary' || allocation.role === 'lapsed';
  return identified(allocation)
    .filter(({ id }) => !allocation.deletedServiceIds?.includes(id))
    .map(({ id, name, address, port, tags, meta, canaryTags = [], canaryMeta = {}, isHealthy }) => ({
      id,
      name,
      address,
      port,
      tags: isCanary && canaryTags.length > 0 ? canaryTags : tags,
      meta: isCanary && Object.keys(canaryMeta).length > 0 ? canaryMeta : meta,
      isHealthy,
    }));
}

function namesOf(allocation: Allocation | undefined): ServiceName[] {
  if (!allocation) return [];
  return offersOf(allocation).map(({ name }) => ({ namespace: partsOfJobKey(allocation.jobKey).namespace, name }));
}
