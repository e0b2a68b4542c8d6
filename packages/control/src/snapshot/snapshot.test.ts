import { randomBytes, randomUUID } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { maxArchiveBytes, pack } from './archive.ts';
import { decodeSnapshot, encodeSnapshot } from './snapshot.ts';

const snapshot = {
  clusterId: randomUUID(),
  generation: 0,
  index: 7,
  savedAtMs: 1,
  roostVersion: '1.0.0',
  keys: { variablesKey: 'secret' },
  entries: [{ table: 'namespaces', key: '__proto__', value: { name: 'é' } }],
};
const withMeta = (meta: object) => pack(new Map([['meta.json', Buffer.from(JSON.stringify(meta))]]));
const altered = (file: Buffer) =>
  Buffer.from(gunzipSync(file).toString('latin1').replace('secret', 'secreT'), 'latin1');

test('a snapshot reads back as it was saved', async () => {
  expect(await decodeSnapshot(await encodeSnapshot(snapshot))).toEqual(snapshot);
});

test.each<[string, (file: Buffer) => Buffer | Promise<Buffer>, string]>([
  ['empty', () => Buffer.alloc(0), 'not a Roost snapshot'],
  ['some other gzip', () => gzipSync(randomBytes(2000).fill(255, 0, 200)), 'not a Roost snapshot'],
  ["Nomad's", () => withMeta({ Version: 1, Index: 3 }), 'not a Roost snapshot'],
  ['newer', () => withMeta({ Roost: { Format: 2, StoreFormat: 1 } }), 'a newer Roost'],
  ['cut short', (file) => file.subarray(0, -1), 'cut short'],
  ['altered', (file) => gzipSync(altered(file)), 'checksum'],
  ['too large', () => Buffer.alloc(maxArchiveBytes + 1), 'limit of 64 MiB'],
])('a file that is %s is refused', async (_, spoil, message) => {
  await expect(decodeSnapshot(await spoil(await encodeSnapshot(snapshot)))).rejects.toThrow(message);
});
