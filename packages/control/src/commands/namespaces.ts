import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { counted, shellWord } from '@roost/shared/words';
import { isSameData } from '../state/canonical.ts';
import { type Draft, remove } from '../state/changes.ts';
import type { NamespaceRecord } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { stopJob } from './jobs.ts';

const defaultNamespace: NamespaceRecord = {
  name: 'default',
  description: 'For whatever names no namespace',
  meta: {},
  createIndex: 1,
  modifyIndex: 1,
};
const maxDescriptionLength = 256;

export function requireNamespace(state: State, name: string): NamespaceRecord {
  const namespace = findNamespace(state, name);
  if (namespace) return namespace;
  const names = namespacesOf(state).map((each) => each.name);
  const hints = [didYouMean(name, names), `To create it: roost namespace apply ${shellWord(name)}`];
  throw new RoostError('not-found', `Namespace ${JSON.stringify(name)} not found.`, { hint: hints.join(' ').trim() });
}

export function findNamespace(state: State, name: string): NamespaceRecord | undefined {
  return state.table('namespaces').get(name) ?? (name === 'default' ? defaultNamespace : undefined);
}

export function namespacesOf(state: State): NamespaceRecord[] {
  const stored = state.table('namespaces');
  return [...(stored.has('default') ? [] : [defaultNamespace]), ...stored.values()];
}

export function putNamespace(transaction: Transaction, { name, description, meta }: Draft<NamespaceRecord>): void {
  if (!/^[a-zA-Z0-9-]{1,128}$/.test(name)) {
    throw new RoostError('invalid', `${JSON.stringify(name.slice(0, 200))} cannot be the name of a namespace.`, {
      hint: 'Use 1 to 128 letters, digits and dashes.',
    });
  }
  if (description.length > maxDescriptionLength) {
    throw new RoostError('too-large', `A namespace's description may have at most ${maxDescriptionLength} characters.`);
  }
  const known = findNamespace(transaction.state, name);
  if (known?.description === description && isSameData(known.meta, meta)) return;
  transaction.apply([{ table: 'namespaces', key: name, value: { name, description, meta } }]);
}

/** Refuses one that is in use. Its stopped jobs are purged, or a later namespace of that name would inherit them. */
export function deleteNamespace(transaction: Transaction, name: string): void {
  const { state } = transaction;
  requireDeletable(state, name);
  const uses = [
    [keysIn(state, 'jobs', name).filter((key) => !state.job(key)?.isStopped).length, 'job'],
    [keysIn(state, 'variables', name).length, 'variable'],
    [keysIn(state, 'frontends', name).length, 'Service'],
  ] as const;
  const held = uses.filter(([amount]) => amount > 0).map(([amount, noun]) => counted(amount, noun));
  if (held.length > 0) {
    throw new RoostError('conflict', `Cannot delete the namespace "${name}": it has ${held.join(' and ')}.`, {
      hint: `To delete it with all that is in it: roost delete namespace ${name}`,
    });
  }
  deleteNamespaceWithContents(transaction, name);
}

export function deleteNamespaceWithContents(transaction: Transaction, name: string): void {
  const { state } = transaction;
  requireDeletable(state, name);
  for (const key of keysIn(state, 'jobs', name)) if (state.job(key)) stopJob(transaction, key, { purges: true });
  transaction.apply([
    ...keysIn(state, 'variables', name).map((key) => remove('variables', key)),
    ...keysIn(state, 'frontends', name).map((key) => remove('frontends', key)),
    remove('namespaces', name),
  ]);
}

export const namespacedTables = ['jobs', 'variables', 'frontends'] as const;
type NamespacedTable = (typeof namespacedTables)[number];

export function keysIn(state: State, table: NamespacedTable, namespace: string): string[] {
  return [...state.table(table).keys()].filter((key) => key.startsWith(`${namespace}/`));
}

function requireDeletable(state: State, name: string): void {
  if (name === 'default') throw new RoostError('invalid', 'The namespace "default" cannot be deleted.');
  if (findNamespace(state, name)) return;
  throw new RoostError('not-found', `Namespace ${JSON.stringify(name)} not found.`, {
    hint: 'List them: roost namespace list',
  });
}
