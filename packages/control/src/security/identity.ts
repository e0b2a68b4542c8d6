import assert from 'node:assert';
import { isSameData } from '@roost/shared/same-data';
import type { ClusterIdentity } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';

export type TokenHashes = ClusterIdentity['tokenHashes'];

/** Founds the cluster on its first start. Later it stores something only when a token has changed. */
export function recordIdentity(transaction: Transaction, tokenHashes: TokenHashes): void {
  const known = transaction.state.table('cluster').get('identity');
  if (known && isSameData(known.tokenHashes, tokenHashes)) return;
  const identity = known ?? { clusterId: transaction.context.newId(), generation: 0 };
  transaction.apply([{ table: 'cluster', key: 'identity', value: { ...identity, tokenHashes } }]);
}

export function identityOf(state: State): ClusterIdentity {
  const identity = state.table('cluster').get('identity');
  assert(identity, 'the cluster has its identity before the server listens');
  return identity;
}
