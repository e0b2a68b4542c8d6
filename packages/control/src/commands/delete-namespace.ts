import { RoostError } from '@roost/shared/errors';
import { counted } from '@roost/shared/words';
import { forgetNamespace } from '../access/grants.ts';
import { remove } from '../state/changes.ts';
import { keysIn, namespacedTables } from '../state/namespaced.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { stopJob } from './jobs.ts';
import { findNamespace } from './namespaces.ts';

/** Refuses one that is in use. Its stopped jobs are purged, or a later namespace of that name would inherit them. */
export function deleteNamespace(transaction: Transaction, name: string): void {
  const { state } = transaction;
  requireDeletable(state, name);
  const uses = [
    [keysIn(state, 'jobs', name).filter((key) => !state.job(key)?.isStopped).length, 'job'],
    [keysIn(state, 'variables', name).length, 'variable'],
    [keysIn(state, 'frontends', name).length, 'Service'],
    [keysIn(state, 'ingresses', name).length, 'Ingress', 'Ingresses'],
    [keysIn(state, 'claims', name).length, 'claim'],
  ] as const;
  const held = uses.filter(([amount]) => amount > 0).map(([amount, noun, plural]) => counted(amount, noun, plural));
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
  forgetNamespace(transaction, name);
  transaction.apply([
    ...namespacedTables
      .filter((table) => table !== 'jobs')
      .flatMap((table) => keysIn(state, table, name).map((key) => remove(table, key))),
    remove('namespaces', name),
  ]);
}

function requireDeletable(state: State, name: string): void {
  if (name === 'default') throw new RoostError('invalid', 'The namespace "default" cannot be deleted.');
  if (findNamespace(state, name)) return;
  throw new RoostError('not-found', `Namespace ${JSON.stringify(name)} not found.`, {
    hint: 'List them: roost namespace list',
  });
}
