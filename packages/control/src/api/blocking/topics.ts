import { jobKeyOf } from '@roost/shared/job';
import { servicesChangedBy } from '../../catalog/registrations.ts';
import type { Applied } from '../../state/changes.ts';
import type { Allocation, Node, Table } from '../../state/records.ts';
import type { State } from '../../state/state.ts';

/** Names for the parts of the state that a query can wait on. */
export const topics = {
  all: (table: Table): string => table,
  one: (table: Table, key: string): string => `${table}/${key}`,
  ofJob: (table: Table, jobKey: string): string => `${table} of ${jobKey}`,
  allocationsOn: (nodeId: string): string => `allocations on ${nodeId}`,
  services: 'services',
  service: (name: string): string => `service ${name}`,
};

/** All that a diagnosis or a placement is worked out from. Other jobs matter only through the room that they take. */
export function standingTopics(jobKey: string): string[] {
  const tables = ['jobs', 'allocations', 'deployments'] as const;
  return [...tables.map((table) => topics.ofJob(table, jobKey)), topics.all('nodes')];
}

export function topicsOf(state: State, change: Applied): string[] {
  const services = servicesChangedBy(state, change).flatMap(({ name }) => [topics.services, topics.service(name)]);
  return [...recordTopics(state, change), ...services];
}

function recordTopics(state: State, change: Applied): string[] {
  const own = [topics.all(change.table), topics.one(change.table, change.key)];
  switch (change.table) {
    case 'jobs':
      return [...own, topics.ofJob('jobs', change.key)];
    case 'versions':
    case 'deployments': {
      const record = change.value ?? change.before;
      return record ? [...own, topics.ofJob(change.table, record.jobKey)] : own;
    }
    case 'evaluations': {
      const record = change.value ?? change.before;
      return record ? [...own, topics.ofJob('evaluations', jobKeyOf(record.namespace, record.jobId))] : own;
    }
    case 'allocations': {
      const record = change.value ?? change.before;
      return record ? allocationTopics(record) : own;
    }
    case 'nodes':
      if (shownOnAllocations(change.before) === shownOnAllocations(change.value)) return own;
      return [...own, ...state.allocationsOn(change.key).flatMap(allocationTopics)];
    default:
      return own;
  }
}

function allocationTopics({ id, jobKey, nodeId }: Allocation): string[] {
  const own = [topics.all('allocations'), topics.one('allocations', id)];
  return [...own, topics.ofJob('allocations', jobKey), topics.allocationsOn(nodeId)];
}

function shownOnAllocations(node: Node | undefined): string | undefined {
  return node && `${node.status} ${node.address} ${node.name}`;
}
