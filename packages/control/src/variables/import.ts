import { RoostError } from '@roost/shared/errors';
import { isSameData } from '@roost/shared/same-data';
import { kvItem, kvPathOf } from '@roost/shared/template/kv';
import type { WireImportResponse } from '@roost/shared/wire/variable';
import { refuseAll } from '../apply/resources.ts';
import { requireNamespace } from '../commands/namespaces.ts';
import { findVariable, putVariable } from '../commands/variables.ts';
import type { Transaction } from '../transaction.ts';
import type { Keyring } from './keyring.ts';

export interface KeyImport {
  readonly namespace: string;
  readonly keys: readonly { readonly Key: string; readonly Value: string }[];
  /** Whether a variable that has another value may be replaced. */
  readonly replaces: boolean;
}

/** One transaction must fit in one request to etcd, and keep no other waiting for long. */
const maxKeys = 5000;

/** Stores Consul's keys under kv/. Any problem takes them all back. */
export function importKeys(
  transaction: Transaction,
  keyring: Keyring,
  { namespace, keys, replaces }: KeyImport,
): WireImportResponse['Results'] {
  requireNamespace(transaction.state, namespace);
  if (keys.length > maxKeys) {
    throw new RoostError('too-large', `There are ${keys.length} keys, over the limit of ${maxKeys} for one import.`, {
      hint: 'Export and import one prefix at a time: consul kv export PREFIX',
    });
  }
  const problems: RoostError[] = [];
  const seen = new Set<string>();
  const results = keys.map(({ Key, Value }): WireImportResponse['Results'][number] => {
    const name = { namespace, path: kvPathOf(Key) };
    const items = { [kvItem]: Value };
    const known = findVariable(transaction.state, name);
    const isSame = known && isSameData(keyring.open(known), items);
    const refuse = (code: RoostError['code'], why: string, hint?: string): unknown =>
      problems.push(
        new RoostError(code, `Nothing was imported. The key ${JSON.stringify(Key.slice(0, 300))} ${why}`, { hint }),
      );
    try {
      if (seen.has(name.path)) refuse('invalid', 'is there twice.', 'Remove one of them.');
      else if (known && !isSame && !replaces)
        refuse('conflict', 'has another value here.', 'To replace it, add -force.');
      else putVariable(transaction, keyring, name, items);
    } catch (error) {
      if (!(error instanceof RoostError)) throw error;
      refuse(error.code, `cannot be stored: ${error.message}`, error.hint);
    }
    seen.add(name.path);
    return { Key, Path: name.path, Outcome: isSame ? 'unchanged' : known ? 'replaced' : 'created' };
  });
  refuseAll(problems.slice(0, 50));
  return results;
}
