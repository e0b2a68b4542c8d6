import { RoostError } from '@roost/shared/errors';
import { isSameData } from '@roost/shared/same-data';
import { didYouMean } from '@roost/shared/suggest';
import { shellWord } from '@roost/shared/words';
import type { Draft } from '../state/changes.ts';
import type { NamespaceRecord } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { requireRoomFor } from './quotas.ts';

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
  requireRoomFor(transaction.state, 'namespaces', name);
  const known = findNamespace(transaction.state, name);
  if (known?.description === description && isSameData(known.meta, meta)) return;
  transaction.apply([{ table: 'namespaces', key: name, value: { name, description, meta } }]);
}
