import type { Resource } from '@roost/jobspec/bundle';
import { type Notice, RoostError } from '@roost/shared/errors';
import { isSameData } from '@roost/shared/same-data';
import type { WireResourceResult } from '@roost/shared/wire/apply';
import { jobWords } from '@roost/shared/words';
import { type Applied, applyResource, followSurroundings } from '../apply/apply-resource.ts';
import { membersOf, occupiedNotice, overlapNotices, recordSet } from '../apply/apply-sets.ts';
import { anchorOn, keptVolumeNotices } from '../apply/lasting-data.ts';
import {
  describeResource,
  findResource,
  identityOfResource,
  isDefaultPool,
  refuseAll,
  removeResource,
} from '../apply/resources.ts';
import type { ResourceName } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import type { Keyring } from '../variables/keyring.ts';

export interface Application {
  readonly resources: readonly Resource[];
  readonly mode: 'apply' | 'create';
  readonly setName?: string;
  /** Where the jobs' anchors go. */
  readonly nodeId?: string;
  /** Every job gets a plan, and not only a Compose project's. */
  readonly plans?: boolean;
  /** What may be pruned, of that which the set no longer has. */
  readonly prunable: 'all' | 'none' | readonly ResourceName[];
}

export interface Outcomes {
  readonly results: readonly ResourceResult[];
  readonly notices: readonly Notice[];
}

export interface ResourceResult extends Applied {
  readonly resource: ResourceName;
  readonly outcome: WireResourceResult['Outcome'];
}

/** Each comes after all that it may depend on. */
const order: readonly Resource['type'][] = [
  'namespace',
  'pool',
  'host-config',
  'variable',
  'claim',
  'frontend',
  'ingress',
  'job',
];

/** Without its windows and its order, it would start at once on every update that is waiting. */
const defaultPoolNotice: Notice = {
  message: 'The pool "default" is built in, so it stays, with the settings that it has.',
  hint: 'To reset them, apply: node_pool "default" {}',
};

export function applyResources(transaction: Transaction, keyring: Keyring, application: Application): Outcomes {
  const { state } = transaction;
  const { resources, mode, setName } = application;
  refuseAll([...duplicatesIn(resources), ...(mode === 'create' ? existingIn(state, resources) : [])]);
  const members = setName === undefined ? [] : membersOf(state, setName, resources);
  const overlaps = application.prunable === 'none' ? [] : overlapNotices(state, [...resources, ...members]);
  // Pruning goes first, so that a job under a new name finds the ports and the room of the old one on their way back.
  const pruned = prune(transaction, members, application);
  if (application.nodeId !== undefined) anchorOn(transaction, resources, application.nodeId);
  const results = applyInOrder(transaction, keyring, application);
  if (setName !== undefined) transaction.apply(recordSet(state, setName, [...members, ...resources]));

  const surroundings = resources.filter(({ type }) => type === 'frontend' || type === 'claim');
  const namespaces = new Set(surroundings.map(({ namespace }) => namespace));
  const reopened = [...namespaces].flatMap((namespace) => followSurroundings(transaction, namespace));
  return {
    results: [...results, ...pruned.results],
    notices: [
      ...results.flatMap((result) => result.notices ?? []),
      ...results.flatMap(heldNotice),
      ...reopened,
      ...pruned.notices,
      ...overlaps,
    ],
  };
}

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

/** A pool cannot go while a job asks for it. */
function poolsLast(resources: readonly ResourceName[]): ResourceName[] {
  return resources.toSorted((a, b) => Number(a.kind === 'MachineConfigPool') - Number(b.kind === 'MachineConfigPool'));
}

/** Each pool follows those that it waits for, or turning their order around would look like a cycle halfway. */
function inWaitingOrder(resources: readonly Resource[]): [at: number, Resource][] {
  const pools = new Map(resources.flatMap(({ type, name }, at) => (type === 'pool' ? [[name, at] as const] : [])));
  const seen = new Set<number>();
  const visit = (at: number): [number, Resource][] => {
    const resource = resources[at];
    if (!resource || seen.has(at)) return [];
    seen.add(at);
    const earlier = resource.type === 'pool' ? resource.pool.after : [];
    return [...earlier.flatMap((name) => visit(pools.get(name) ?? -1)), [at, resource]];
  };
  return [...resources.keys()].flatMap(visit);
}

/** The results keep the order of the documents. */
function applyInOrder(
  transaction: Transaction,
  keyring: Keyring,
  { resources, plans = false }: Application,
): ResourceResult[] {
  const results: ResourceResult[] = [];
  const problems: RoostError[] = [];
  const entries = inWaitingOrder(resources);
  for (const type of order) {
    for (const [at, resource] of entries) {
      if (resource.type !== type) continue;
      try {
        results[at] = applyOne(transaction, keyring, resource, plans);
      } catch (error) {
        if (!(error instanceof RoostError)) throw error;
        problems.push(new RoostError(error.code, error.message, { place: resource.place, hint: error.hint }));
      }
    }
  }
  refuseAll(problems);
  return results;
}

function applyOne(transaction: Transaction, keyring: Keyring, resource: Resource, plans: boolean): ResourceResult {
  const before = findResource(transaction.state, resource);
  const applied = applyResource(transaction, keyring, resource, plans);
  const notices = applied.notices?.map((notice) => ({ place: resource.place, ...notice }));
  const result = { ...applied, resource, notices };
  if (!before) return { ...result, outcome: isDefaultPool(resource) ? 'configured' : 'created' };
  const isSame = isSameData(before, findResource(transaction.state, resource));
  return { ...result, outcome: isSame ? 'unchanged' : 'configured' };
}

function prune(transaction: Transaction, members: readonly ResourceName[], application: Application): Outcomes {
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

function duplicatesIn(resources: readonly Resource[]): RoostError[] {
  const firsts = new Map(resources.toReversed().map((resource) => [identityOfResource(resource), resource]));
  return resources.flatMap((resource) => {
    const first = firsts.get(identityOfResource(resource));
    if (!first || first === resource) return [];
    const where = `${first.place.file}:${first.place.line}`;
    const message = `${describeResource(resource)} has the same name as the ${first.kind} at ${where}.`;
    return [new RoostError('invalid', message, { place: resource.place, hint: 'Rename or remove one of them.' })];
  });
}

function existingIn(state: State, resources: readonly Resource[]): RoostError[] {
  return resources
    .filter((resource) => findResource(state, resource))
    .map((resource) => {
      const details = { place: resource.place, hint: 'To change it, use: roost apply -f' };
      return new RoostError('conflict', `${describeResource(resource)} already exists.`, details);
    });
}

function notFound(resource: ResourceName): RoostError {
  return new RoostError('not-found', `${describeResource(resource)} not found.`, {
    hint: 'Nothing was deleted. To delete the rest anyway, add -ignore-not-found.',
  });
}

function heldNotice({ resource, submitted }: ResourceResult): Notice[] {
  if (!submitted?.isHeld) return [];
  const hint = `To roll it out: roost rollout resume ${jobWords({ namespace: resource.namespace, id: resource.name })}`;
  return [{ message: `${describeResource(resource)} is paused, so its change is held.`, hint }];
}
