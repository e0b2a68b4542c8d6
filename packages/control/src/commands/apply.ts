import type { Resource } from '@roost/jobspec/bundle';
import { type Notice, RoostError } from '@roost/shared/errors';
import { isSameData } from '@roost/shared/same-data';
import { jobWords } from '@roost/shared/words';
import type { Application, Outcomes, ResourceResult } from '../apply/application.ts';
import { applyResource, followSurroundings } from '../apply/apply-resource.ts';
import { membersOf, overlapNotices, recordSet } from '../apply/apply-sets.ts';
import { anchorOn } from '../apply/lasting-data.ts';
import { describeResource, findResource, identityOfResource, isDefaultPool, refuseAll } from '../apply/resources.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import type { Keyring } from '../variables/keyring.ts';
import { prune } from './removals.ts';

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

function heldNotice({ resource, submitted }: ResourceResult): Notice[] {
  if (!submitted?.isHeld) return [];
  const hint = `To roll it out: roost rollout resume ${jobWords({ namespace: resource.namespace, id: resource.name })}`;
  return [{ message: `${describeResource(resource)} is paused, so its change is held.`, hint }];
}
