import { isSameData } from '@roost/shared/same-data';
import { identityOf } from '../security/identity.ts';
import { remove } from '../state/changes.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import type { Facts, Rotation } from './peer-protocol.ts';

export function isRecorded(state: State, { etcdPeerUrl: _, ...facts }: Facts): boolean {
  const known = state.table('servers').get(facts.id);
  return known !== undefined && isSameData(known, { ...known, ...facts });
}

/** An address has one server, so one that was there before, and has since lost its data directory, is forgotten. */
export function recordServer(transaction: Transaction, facts: Facts): void {
  if (isRecorded(transaction.state, facts)) return;
  const { etcdPeerUrl: _, ...value } = facts;
  const replaced = [...transaction.state.table('servers').values()].filter(
    ({ id, url }) => url === facts.url && id !== facts.id,
  );
  transaction.apply([...replaced.map(({ id }) => remove('servers', id)), { table: 'servers', key: facts.id, value }]);
}

export function forgetServer(transaction: Transaction, id: string): void {
  transaction.apply([remove('servers', id)]);
}

export function rotateToken(transaction: Transaction, { token, from, to }: Rotation): void {
  const identity = identityOf(transaction.state);
  if (identity.tokenHashes[token] !== from) return;
  const tokenHashes = { ...identity.tokenHashes, [token]: to };
  transaction.apply([{ table: 'cluster', key: 'identity', value: { ...identity, tokenHashes } }]);
}

export function raiseGeneration(transaction: Transaction, generation: number): void {
  const identity = identityOf(transaction.state);
  if (identity.generation >= generation) return;
  transaction.apply([{ table: 'cluster', key: 'identity', value: { ...identity, generation } }]);
}
