import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { checksumOf } from '@roost/shared/checksum';
import { describe, expect, test } from 'vitest';
import type { EtcdClient } from '../etcd/client.ts';
import { Image } from '../etcd/image.ts';
import { chunksPrefix, epochKey, everything, slicesPrefix } from '../etcd/layout.ts';
import { prefixRange } from '../etcd/messages.ts';
import { hasEtcd } from '../etcd/testing/has-etcd.ts';
import { follow, lead, ownEtcd, sharedEtcd, storeParts, writeUnfenced } from '../etcd/testing/local-etcd.ts';
import { EtcdError } from '../etcd/transport.ts';
import { DeposedError, EtcdStore } from './etcd-store.ts';
import type { Commit } from './store.ts';
import { contentOf, put, testStoreContract } from './testing/contract.ts';

const mebibyte = 1024 * 1024;

function many(index: number, count: number): Commit {
  return { index, entries: Array.from({ length: count }, (_, n) => put(index, `n${n}`).entries).flat() };
}

/** Short enough to read when a test fails. */
function summary({ index, entries }: Commit) {
  return `${index}: ${entries.length} records, ${checksumOf(
    entries
      .map((entry) => JSON.stringify(entry))
      .sort()
      .join(),
  )}`;
}

async function keysUnder(client: EtcdClient, prefix: string) {
  return (await client.range(prefixRange(prefix), { isKeysOnly: true })).pairs.map(({ key }) => key);
}

/** Lets so many transactions through, and holds the next one up, as a slow network would. */
function cutAfter(client: EtcdClient, count: number) {
  const send = client.txn.bind(client);
  const cut: { deliverLate?: () => Promise<number | undefined> } = {};
  let sent = 0;
  client.txn = async (fence, operations, options) => {
    if (sent++ !== count) return send(fence, operations, options);
    cut.deliverLate = () => send(fence, operations);
    throw new EtcdError('unavailable', 'no answer');
  };
  return cut;
}

describe.skipIf(!(await hasEtcd()))('the etcd store', () => {
  const etcd = sharedEtcd();

  testStoreContract(async () => {
    const parts = storeParts(await etcd.client());
    return () => {
      const store = new EtcdStore(parts);
      const claimed = store.claim();
      return { load: () => claimed.then(() => store.load()), write: (c) => store.write(c), close: () => store.close() };
    };
  });

  test('a deposed writer can change nothing, and does not take the lead back by loading', async () => {
    const client = await etcd.client();
    const old = await lead(client, 'a');
    let isTold = false;
    old.on('deposed', () => (isTold = true));
    await old.write(put(1, 'a'));
    const next = await lead(client, 'b');
    const before = await client.range(everything);

    expect(await old.write(many(2, 300))).toEqual({ kind: 'refused', reason: 'this server is not the leader' });
    await expect(old.load()).rejects.toThrow(DeposedError);
    await expect(old.seed(many(9, 1))).rejects.toThrow(DeposedError);
    await expect(new EtcdStore(storeParts(client, 'b')).load()).rejects.toThrow(DeposedError);
    expect([isTold, await client.range(everything)]).toEqual([true, before]);
    expect((await next.write(put(2, 'b'))).kind).toBe('committed');
  });

  test('a claim wins against a busy writer, and keeps all that it acknowledged', async () => {
    const old = await lead(await etcd.client(), 'a');
    let acknowledged = 0;
    const writing = (async () => {
      while ((await old.write(put(acknowledged + 1, 'a'))).kind === 'committed') acknowledged++;
    })();
    await expect.poll(() => acknowledged).toBeGreaterThan(3);
    const next = await lead(await etcd.client(), 'b');
    await writing;
    expect(await contentOf(next)).toEqual({ index: acknowledged, records: { 'nodes/a': { index: acknowledged } } });
  });

  test('overlapping writes share one transaction', async () => {
    const client = await etcd.client();
    const store = await lead(client);
    const { revision } = await client.status();
    await Promise.all(Array.from({ length: 50 }, (_, n) => store.write(put(n + 1, `n${n}`))));
    expect((await client.status()).revision).toBe(revision + 1);
  });

  test('a write with no answer is unknown, and cannot land after the next load', async () => {
    const client = await etcd.client();
    const store = await lead(client);
    const cut = cutAfter(client, 0);
    expect((await store.write(put(1, 'late'))).kind).toBe('unknown');
    expect((await store.load()).index).toBe(0);
    await cut.deliverLate?.();
    expect(await keysUnder(client, everything.key)).toEqual([epochKey]);
  });

  test('a write to a hung etcd times out as unknown, and the store goes on afterwards', async () => {
    const client = await etcd.client();
    const store = await lead(client);
    const send = client.txn.bind(client);
    client.txn = (fence, operations) => send(fence, operations, { timeoutMs: 100 });
    const pid = Number(etcd.member().pid);
    process.kill(pid, 'SIGSTOP');
    const outcome = await store.write(put(1, 'late')).finally(() => process.kill(pid, 'SIGCONT'));
    expect(outcome).toEqual({ kind: 'unknown', reason: expect.stringContaining('no answer within 100 ms') });
    client.txn = send;
    const { index } = await store.load();
    expect((await store.write(put(index + 1, 'next'))).kind).toBe('committed');
  });

  test('a large change is whole or absent, wherever its writer dies', async () => {
    const huge = (index: number, bytes: number) => put(index, 'huge', { text: `${index}é`.repeat(bytes / 3) }).entries;
    const before = { index: 1, entries: [...many(1, 140).entries, ...huge(1, mebibyte)] };
    const after = { index: 2, entries: [...many(2, 130).entries, ...huge(2, 1.8 * mebibyte)] };
    const deletions = many(1, 140)
      .entries.slice(130)
      .map(({ table, key }) => ({ table, key }));
    const client = await etcd.client();
    const outcomes = [];
    for (let isCut = true; isCut; ) {
      await etcd.empty();
      const doomedClient = await etcd.client();
      const doomed = await lead(doomedClient);
      await doomed.seed(before);
      const replica = await follow(client);
      const seen = new Set([summary(replica.everything())]);
      replica.on('advance', () => seen.add(summary(replica.everything())));

      const cut = cutAfter(doomedClient, outcomes.length);
      const { kind } = await doomed.write({ index: 2, entries: [...after.entries, ...deletions] });
      // Waits its turn behind the unpacking.
      await doomed.write(put(0, 'out-of-order'));
      outcomes.push(kind);
      isCut = cut.deliverLate !== undefined;
      const expected = summary(kind === 'committed' ? after : before);
      expect(summary((await Image.read(client, {})).commit)).toBe(expected);

      const next = await lead(client, 'b', outcomes.length % 2 ? replica : undefined);
      expect(await cut.deliverLate?.()).toBeUndefined();
      expect(summary(await next.load())).toBe(expected);
      expect(await keysUnder(client, chunksPrefix)).toEqual([]);
      await replica.reach((await client.status()).revision, AbortSignal.timeout(20_000));
      expect(seen).toEqual(new Set([summary(before), expected]));
      await replica.close();
    }
    expect(outcomes.join()).toMatch(/^refused,unknown(,committed){3,}$/);
  });

  test('a record far larger than a transaction can shrink, grow and go, and leaves nothing behind', async () => {
    const client = await etcd.client();
    const store = await lead(client);
    let index = 0;
    for (const bytes of [6 * mebibyte, mebibyte, 10, mebibyte]) {
      const commit = put(++index, 'a', { text: 'x'.repeat(bytes) });
      expect((await store.write(commit)).kind).toBe('committed');
      if (index % 2) await store.load();
      expect(await store.verify(commit)).toBe(true);
    }
    await store.write({ index: 5, entries: [{ table: 'nodes', key: 'a' }] });
    expect(await keysUnder(client, slicesPrefix)).toEqual([]);
    expect(await contentOf(store)).toEqual({ index: 5, records: {} });
  });

  test('a seed replaces an earlier copy and keeps its index, but never undoes later changes', async () => {
    const store = await lead(await etcd.client());
    await store.seed(put(40, 'from-a-first-try'));
    await store.seed(many(41, 1200));
    expect(summary(await store.load())).toBe(summary(many(41, 1200)));
    expect(await store.verify(many(41, 1199))).toBe(false);
    await store.write(put(42, 'later'));
    await expect(store.seed(many(41, 1200))).rejects.toThrow(/changes up to 42/);
  });

  test('a newer format is refused and left alone', async () => {
    const client = await etcd.client();
    const value = Buffer.from('{"format":2}');
    await writeUnfenced(client, { kind: 'put', key: epochKey, value });
    await expect(lead(client)).rejects.toThrow(/format 2, from a newer Roost/);
    expect((await client.range(everything)).pairs).toMatchObject([{ value }]);
  });

  test('the writer compacts the history as it grows', async () => {
    const client = await etcd.client();
    const store = await lead(client);
    const { revision } = await client.status();
    for (let index = 1; index <= 1000; index++) await store.write(put(index, 'a'));
    await expect(client.range(everything, { revision })).rejects.toThrow(/compacted/);
  });

  test('a full quota is recovered from by the next load', async () => {
    const small = ownEtcd();
    const command = path.join(small.folder, 'small-etcd');
    writeFileSync(command, `#!/bin/sh\nexec etcd "$@" --quota-backend-bytes=${2 * mebibyte}\n`, { mode: 0o755 });
    const { binary } = await small.memberParts();
    const client = await small.client(await small.found({ binary: { ...binary, command } }));
    const store = await lead(client);
    const fill = (index: number) => store.write(put(index, 'a', { text: 'x'.repeat(200_000) }));
    let index = 1;
    while ((await fill(index)).kind === 'committed') index++;
    expect(await client.alarms()).toMatchObject([{ alarm: 'NOSPACE' }]);
    expect((await fill((await store.load()).index + 1)).kind).toBe('committed');
    expect(await client.alarms()).toEqual([]);
  });
});
