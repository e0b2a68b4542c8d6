import { variablePathOf } from '@roost/jobspec/bundle';
import { RoostError } from '@roost/shared/errors';
import { type JobType, jobKeyOf } from '@roost/shared/job';
import type { ResourceKind } from '@roost/shared/wire/apply';
import { deleteNamespaceWithContents } from '../commands/delete-namespace.ts';
import { stopJob } from '../commands/jobs.ts';
import { findNamespace } from '../commands/namespaces.ts';
import { deleteHostConfig, deletePool } from '../pools/commands.ts';
import { remove } from '../state/changes.ts';
import { type ResourceName, scopedKeyOf } from '../state/resource-records.ts';
import type { Stamped } from '../state/stamped.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';

interface Location {
  readonly table: 'namespaces' | 'variables' | 'frontends' | 'ingresses' | 'claims' | 'jobs' | 'pools' | 'hostConfigs';
  readonly key: string;
}

/** Where what a manifest describes is stored. */
export function locationOf({ kind, namespace, name }: ResourceName): Location {
  switch (kind) {
    case 'Namespace':
      return { table: 'namespaces', key: name };
    case 'MachineConfigPool':
      return { table: 'pools', key: name };
    case 'MachineConfig':
      return { table: 'hostConfigs', key: name };
    case 'ConfigMap':
    case 'Secret':
      return { table: 'variables', key: scopedKeyOf(namespace, variablePathOf(kind, name)) };
    case 'Service':
      return { table: 'frontends', key: scopedKeyOf(namespace, name) };
    case 'Ingress':
      return { table: 'ingresses', key: scopedKeyOf(namespace, name) };
    case 'PersistentVolumeClaim':
      return { table: 'claims', key: scopedKeyOf(namespace, name) };
    case 'Deployment':
    case 'DaemonSet':
    case 'StatefulSet':
    case 'Job':
    case 'CronJob':
      return { table: 'jobs', key: jobKeyOf(namespace, name) };
  }
}

/** The same for a Deployment and a DaemonSet of one name, since they would be one job. */
export function identityOfResource(resource: ResourceName): string {
  const { table, key } = locationOf(resource);
  return `${table}/${key}`;
}

const jobTypes: Partial<Record<ResourceKind, JobType>> = {
  Deployment: 'service',
  StatefulSet: 'service',
  DaemonSet: 'system',
};

export function findResource(state: State, resource: ResourceName): Stamped | undefined {
  const { table, key } = locationOf(resource);
  if (table === 'namespaces') return findNamespace(state, key);
  if (table !== 'jobs') return state.table(table).get(key);
  const head = state.job(key);
  const job = head && state.currentVersion(head).job;
  if (resource.kind === 'CronJob' && !job?.periodic) return undefined;
  return job?.type === (jobTypes[resource.kind] ?? resource.jobType ?? job?.type) ? head : undefined;
}

export function removeResource(transaction: Transaction, resource: ResourceName): void {
  const { table, key } = locationOf(resource);
  if (table === 'namespaces') deleteNamespaceWithContents(transaction, key);
  else if (table === 'jobs') stopJob(transaction, key, { purges: true });
  else if (table === 'pools') deletePool(transaction, key);
  else if (table === 'hostConfigs') deleteHostConfig(transaction, key);
  else transaction.apply([remove(table, key)]);
}

/** It exists before any file describes it, and after. */
export function isDefaultPool({ kind, name }: ResourceName): boolean {
  return kind === 'MachineConfigPool' && name === 'default';
}

/** `Deployment "web"`, with its namespace unless that goes without saying. */
export function describeResource({ kind, namespace, name }: ResourceName): string {
  const where =
    kind === 'Namespace' || namespace === 'default' || namespace === ''
      ? ''
      : ` in the namespace ${JSON.stringify(namespace)}`;
  return `${kind} ${JSON.stringify(name)}${where}`;
}

/** Throws the first, with the rest as further problems, so that one run shows them all. */
export function refuseAll([first, ...others]: readonly RoostError[]): void {
  if (!first) return;
  throw new RoostError(first.code, first.message, { place: first.place, hint: first.hint, others, cause: first });
}
