import { type Data, wholeNumber } from '@roost/shared/data';
import * as v from 'valibot';
import { damaged, refuseNewerFormat, storeFormat } from '../store/format.ts';
import type { Entry } from '../store/store.ts';
import { type Operation, prefixRange } from './messages.ts';

/*
 * How records lie in etcd:
 *
 *   roost/epoch           the fence, which every transaction compares and rewrites
 *   roost/records/NAME    a record's JSON, or its first slice
 *   roost/slices/NAME/N   the further slices of a large record
 *   roost/chunks/N        the JSON of a change that is too large for one transaction
 *
 * Chunks mean nothing until the epoch says `isUnpacking`. From then on they override the records, into which the
 * writer copies them. The transaction that ends the copying deletes them.
 */
export const everything = prefixRange('roost/');
export const epochKey = 'roost/epoch';
export const recordsPrefix = 'roost/records/';
export const slicesPrefix = 'roost/slices/';
export const chunksPrefix = 'roost/chunks/';

const sliceBytes = 256 * 1024;
/** etcd takes 128 operations and 1.5 MiB. This leaves room for the epoch and for dropping the chunks. */
const mostOperations = 126;
const mostBytes = 1280 * 1024;
export const longestNameBytes = 64 * 1024;

const epochSchema = v.object({
  format: v.literal(storeFormat),
  index: wholeNumber,
  leader: v.object({ id: v.string(), url: v.string() }),
  /** Random, and new with each claim: one server may lead twice. */
  claimId: v.string(),
  isUnpacking: v.boolean(),
});
export type Epoch = Data<typeof epochSchema>;
/** The server that last claimed the store, and where its API is. It may have died since. */
export type EpochLeader = Epoch['leader'];

export function decodeEpoch(value: Buffer): Epoch {
  const content = decodeJson(epochKey, value);
  refuseNewerFormat('The state in etcd', content);
  if (!v.is(epochSchema, content)) throw damagedKey(epochKey);
  return content;
}

export function putEpoch(epoch: Epoch): Operation {
  return { kind: 'put', key: epochKey, value: Buffer.from(JSON.stringify(epoch)) };
}

/** No name begins with another, and JSON spells out what UTF-8 cannot hold. */
export function nameOf({ table, key }: Entry): string {
  return JSON.stringify([table, key]);
}

export function nameOfSlice(sliceKey: string): string {
  return sliceKey.slice(slicesPrefix.length, sliceKey.lastIndexOf('/'));
}

/** Without a value, the entry is a deletion. */
export function decodeRecord(name: string, value: Buffer | undefined): Entry {
  const [table, key] = JSON.parse(name);
  if (!value) return { table, key };
  const content = decodeJson(recordsPrefix + name, value);
  if (typeof content !== 'object' || content === null) throw damagedKey(recordsPrefix + name);
  return { table, key, value: content };
}

/** `slicedNames` are the records that have slices now, which must not outlive them. */
export function recordOperations(entries: readonly Entry[], slicedNames: ReadonlySet<string>): Operation[] {
  return entries.flatMap((entry) => {
    const name = nameOf(entry);
    const [key, prefix] = [recordsPrefix + name, `${slicesPrefix}${name}/`];
    const [first, ...further] = entry.value ? slicesOf(entry.value) : [];
    const head: Operation = first ? { kind: 'put', key, value: first } : { kind: 'delete', key };
    const operations = [head, ...putNumbered(prefix, further)];
    if (!slicedNames.has(name)) return operations;
    return [{ kind: 'delete', key: numbered(prefix, further.length), end: prefixRange(prefix).end }, ...operations];
  });
}

export function chunkOperations(entries: readonly Entry[]): Operation[] {
  return putNumbered(chunksPrefix, slicesOf(entries));
}

export const dropChunks: Operation = { kind: 'delete', ...prefixRange(chunksPrefix) };

export function putsSlice({ kind, key }: Operation): boolean {
  return kind === 'put' && key.startsWith(slicesPrefix);
}

/** Groups operations, in their order, into as few transactions as etcd allows, and at least one. */
export function inTransactions(operations: readonly Operation[]): Operation[][] {
  let current: Operation[] = [];
  let currentBytes = 0;
  const transactions = [current];
  for (const operation of operations) {
    const keyBytes = Buffer.byteLength(operation.key);
    const bytes = keyBytes + (operation.kind === 'put' ? operation.value.length : keyBytes);
    if (current.length === mostOperations || currentBytes + bytes > mostBytes) {
      [current, currentBytes] = [[], 0];
      transactions.push(current);
    }
    current.push(operation);
    currentBytes += bytes;
  }
  return transactions;
}

export function decodeJson(key: string, value: Buffer): unknown {
  try {
    return JSON.parse(value.toString());
  } catch {
    // The parser's own message quotes the text, which may be a secret.
    throw damagedKey(key);
  }
}

export function damagedKey(key: string): Error {
  return damaged(`${key} in etcd`, 'it is not what a server wrote', 'Restore a snapshot into a new cluster.');
}

function slicesOf(content: object): Buffer[] {
  const bytes = Buffer.from(JSON.stringify(content));
  const length = Math.ceil(bytes.length / sliceBytes);
  return Array.from({ length }, (_, position) => bytes.subarray(position * sliceBytes, (position + 1) * sliceBytes));
}

function putNumbered(prefix: string, values: readonly Buffer[]): Operation[] {
  return values.map((value, position) => ({ kind: 'put', key: numbered(prefix, position), value }));
}

/** Padded, so that keys sort as their numbers do. */
function numbered(prefix: string, position: number): string {
  return prefix + String(position).padStart(6, '0');
}
