import type { Notice } from '@roost/shared/errors';
import { isSameData } from '@roost/shared/same-data';
import { compareText } from '@roost/shared/text-order';
import { counted, shellWord } from '@roost/shared/words';
import { type Change, remove } from '../state/changes.ts';
import { keysIn, namespacedTables } from '../state/namespaced.ts';
import type { ApplySetMember, ApplySetRecord, ResourceName } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import { describeResource, findResource, identityOfResource, locationOf } from './resources.ts';

/** What a set has applied and still owns, under this name or the one that it had before it was moved. */
export function membersOf(state: State, setName: string, applied: readonly ResourceName[]): ApplySetMember[] {
  const set = state.table('applySets').get(setName) ?? forerunnerOf(state, setName, applied);
  return set?.members.filter((member) => isStillOwned(state, member)) ?? [];
}

/**
 * A folder that is new to us is an earlier one, moved or cloned, if it has that one's name and at least half of its
 * jobs. Either alone proves nothing: many folders are called "k8s", and files get copied.
 */
function forerunnerOf(state: State, setName: string, applied: readonly ResourceName[]): ApplySetRecord | undefined {
  const identities = new Set(applied.map(identityOfResource));
  const candidates = [...state.table('applySets').values()].filter(({ name, members }) => {
    const jobs = members.filter((member) => locationOf(member).table === 'jobs' && isStillOwned(state, member));
    const shared = jobs.filter((job) => identities.has(identityOfResource(job)));
    return folderOf(name) === folderOf(setName) && shared.length > 0 && shared.length * 2 >= jobs.length;
  });
  return candidates.length === 1 ? candidates[0] : undefined;
}

/** Hands these resources to a set. Other sets lose them, and all sets forget what no longer exists. */
export function recordSet(state: State, setName: string, resources: readonly ResourceName[]): Change[] {
  const owned = new Map<string, ApplySetMember>();
  for (const resource of resources) {
    const { kind, namespace, name } = resource;
    const createIndex = findResource(state, resource)?.createIndex;
    if (createIndex !== undefined) owned.set(identityOfResource(resource), { kind, namespace, name, createIndex });
  }
  const isKept = (member: ApplySetMember): boolean =>
    !owned.has(identityOfResource(member)) && isStillOwned(state, member);
  const sets = state.table('applySets');
  const wanted = new Map([...sets].map(([name, { members }]) => [name, members.filter(isKept)]));
  const sorted = [...owned].sort(([a], [b]) => compareText(a, b)).map(([, member]) => member);
  return [...wanted.set(setName, sorted)].flatMap(([name, members]): Change[] => {
    if (isSameData(sets.get(name)?.members ?? [], members)) return [];
    return [
      members.length > 0 ? { table: 'applySets', key: name, value: { name, members } } : remove('applySets', name),
    ];
  });
}

/** Says what a prune leaves alone, though it may be the user's: the rest of the sets that these files overlap. */
export function overlapNotices(state: State, claimed: readonly ResourceName[]): Notice[] {
  const identities = new Set(claimed.map(identityOfResource));
  const inNamespaces = claimed.filter(({ kind }) => kind !== 'Namespace');
  return setsWithAny(state, inNamespaces).flatMap(({ name, members }) => {
    const rest = members.filter((member) => !identities.has(identityOfResource(member)) && isStillOwned(state, member));
    if (rest.length === 0) return [];
    const others = counted(rest.length, 'other resource');
    const message = `Some of these files were last applied from ${name}. That has ${others}, which this does not prune.`;
    return [{ message, hint: `If this is the same folder under a new name, add: -set ${shellWord(name)}` }];
  });
}

/** Why a namespace cannot be pruned: deleting it would take along what is not the set's to remove. */
export function occupiedNotice(state: State, namespace: ResourceName): Notice | undefined {
  if (namespacedTables.every((table) => keysIn(state, table, namespace.name).length === 0)) return undefined;
  return {
    message: `${describeResource(namespace)} is no longer in these files, but is kept, since it is not empty.`,
    hint: `To delete it with all that is in it: roost delete namespace ${namespace.name}`,
  };
}

function setsWithAny(state: State, resources: readonly ResourceName[]): ApplySetRecord[] {
  const identities = new Set(resources.map(identityOfResource));
  const isShared = (member: ApplySetMember): boolean =>
    identities.has(identityOfResource(member)) && isStillOwned(state, member);
  return [...state.table('applySets').values()].filter(({ members }) => members.some(isShared));
}

/** Not if it has been deleted, even if it was made again, nor if a Nomad job file has taken its place. */
function isStillOwned(state: State, member: ApplySetMember): boolean {
  if (findResource(state, member)?.createIndex !== member.createIndex) return false;
  const { table, key } = locationOf(member);
  const head = table === 'jobs' ? state.job(key) : undefined;
  return !head || state.currentVersion(head).source?.format !== 'hcl2';
}

function folderOf(setName: string): string {
  return setName.slice(setName.lastIndexOf('/') + 1);
}
