import { type Notice, RoostError } from '@roost/shared/errors';
import type { Application, Outcomes } from '../apply/application.ts';
import { occupiedNotice } from '../apply/apply-sets.ts';
import { keptVolumeNotices } from '../apply/lasting-data.ts';
import {
  describeResource,
  findResource,
  identityOfResource,
  isDefaultPool,
  refuseAll,
  removeResource,
} from '../apply/resources.ts';
import type { ResourceName } from '../state/resource-records.ts';
import type { Transaction } from '../transaction.ts';

export function deleteResources(
  transaction: Transaction,
  named: readonly ResourceName[],
  options: { readonly ignoresMissing: boolean },
): Outcomes {
  const resources = named.filter((resource) => !isDefaultPool(resource));
  const notices = resources.length < named.length ? [defaultPoolNotice] : [];
  if (resources.length === 0 && notices.length > 0) {
    throw new RoostError('conflict', 'The pool "default" is built in, and cannot be deleted.', defaultPoolNotice);
  }
  const exists = (resource: ResourceName): boolean => findResource(transaction.state, resource) !== undefined;
  if (!options.ignoresMissing) refuseAll(resources.filter((resource) => !exists(resource)).map(notFound));
  const found = new Map(resources.filter(exists).map((resource) => [identityOfResource(resource), resource]));
  notices.push(...keptVolumeNotices(transaction.state, [...found.values()]));
  // One may have gone already, with its namespace.
  for (const resource of poolsLast([...found.values()])) if (exists(resource)) removeResource(transaction, resource);
  return { results: [...found.values()].map((resource) => ({ resource, outcome: 'deleted' })), notices };
}

export function prune(transaction: Transaction, members: readonly ResourceName[], application: Application): Outcomes {
  const { resources, prunable } = application;
  if (prunable === 'none') return { results: [], notices: [] };
  const nameOf = (resource: ResourceName): string => `${resource.kind} ${identityOfResource(resource)}`;
  const kept = new Set(resources.map(nameOf));
  const allowed = new Set((prunable === 'all' ? members : prunable).map(nameOf));
  const inUse = new Set(['default', ...resources.map(({ namespace }) => namespace)]);
  const gone = members.filter((member) => !kept.has(nameOf(member)));

  const removed = gone.filter(
    (member) => member.kind !== 'Namespace' && !isDefaultPool(member) && allowed.has(nameOf(member)),
  );
  const notices = [
    ...(gone.some(isDefaultPool) ? [defaultPoolNotice] : []),
    ...keptVolumeNotices(transaction.state, removed),
  ];
  for (const resource of poolsLast(removed)) removeResource(transaction, resource);
  for (const namespace of gone.filter(({ kind, name }) => kind === 'Namespace' && !inUse.has(name))) {
    const notice = occupiedNotice(transaction.state, namespace);
    if (notice) notices.push(notice);
    else if (allowed.has(nameOf(namespace))) {
      removeResource(transaction, namespace);
      removed.push(namespace);
    }
  }
  return { results: removed.map((resource) => ({ resource, outcome: 'pruned' })), notices };
}

/** Without its windows and its order, it would start at once on every update that is waiting. */
const defaultPoolNotice: Notice = {
  message: 'The pool "default" is built in, so it stays, with the settings that it has.',
  hint: 'To reset them, apply: node_pool "default" {}',
};

/** A pool cannot go while a job asks for it. */
function poolsLast(resources: readonly ResourceName[]): ResourceName[] {
  return resources.toSorted((a, b) => Number(a.kind === 'MachineConfigPool') - Number(b.kind === 'MachineConfigPool'));
}

function notFound(resource: ResourceName): RoostError {
  return new RoostError('not-found', `${describeResource(resource)} not found.`, {
    hint: 'Nothing was deleted. To delete the rest anyway, add -ignore-not-found.',
  });
}
