import type { Claim } from '@roost/shared/claim';
import { isSameData } from '@roost/shared/same-data';
import { scopedKeyOf } from '../state/resource-records.ts';
import type { Transaction } from '../transaction.ts';
import { requireNamespace } from './namespaces.ts';

/** A claim stays bound, so applying it again without its PersistentVolume never swaps its data for an empty volume. */
export function putClaim(transaction: Transaction, claim: Claim): void {
  requireNamespace(transaction.state, claim.namespace);
  const key = scopedKeyOf(claim.namespace, claim.name);
  const known = transaction.state.table('claims').get(key);
  const backing = claim.backing ?? known?.backing;
  if (known && isSameData([known.size ?? '', known.backing ?? ''], [claim.size ?? '', backing ?? ''])) return;
  transaction.apply([{ table: 'claims', key, value: { ...claim, ...(backing && { backing }) } }]);
}
