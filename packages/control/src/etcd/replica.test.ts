import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import type { Commit } from '../store/store.ts';
import { put } from '../store/testing/contract.ts';
import { epochKey } from './layout.ts';
import { hasEtcd } from './testing/has-etcd.ts';
import { follow, lead, sharedEtcd, writeUnfenced } from './testing/local-etcd.ts';

describe.skipIf(!(await hasEtcd()))('a replica', () => {
  const etcd = sharedEtcd();

  /** A replica that can be kept from etcd for a while. */
  async function detachable() {
    const client = await etcd.client();
    const replica = await follow(client);
    const events: string[] = [];
    replica.on('reset', () => events.push('reset')).on('commit', ({ index }) => events.push(`commit ${index}`));
    const detach = async () => {
      client.setEndpoints([]);
      client.close();
      await expect.poll(() => replica.isWatching).toBe(false);
    };
    return { replica, events, detach, attach: () => client.setEndpoints([etcd.member().clientUrl]) };
  }

  test('starts from what is there, and tells of each commit and each leader', async () => {
    const client = await etcd.client();
    await (await lead(client, 'a')).write(put(1, 'a'));
    const replica = await follow(client);
    expect([replica.everything(), replica.leader?.id]).toEqual([put(1, 'a'), 'a']);

    const events: (Commit | string | undefined)[] = [];
    replica.on('commit', (commit) => events.push(commit)).on('leader', (leader) => events.push(leader?.url));
    const change = { index: 2, entries: [{ table: 'nodes', key: 'a' }, ...put(2, 'b').entries] };
    await (await lead(client, 'b')).write(change);
    await replica.reach((await client.status()).revision, AbortSignal.timeout(20_000));
    expect(events).toEqual(['https://b.example:4646', change]);
    expect(replica.everything()).toEqual(put(2, 'b'));
  });

  test('catches up after a break without reading everything again', async () => {
    const store = await lead(await etcd.client());
    const { events, detach, attach } = await detachable();
    await detach();
    for (const index of [1, 2]) await store.write(put(index, 'a'));
    attach();
    await expect.poll(() => events).toEqual(['commit 1', 'commit 2']);
  });

  test('reads everything again when what it missed is compacted away', async () => {
    const client = await etcd.client();
    const store = await lead(client);
    await store.write(put(1, 'a'));
    const { replica, events, detach, attach } = await detachable();
    await detach();
    await store.write({ index: 2, entries: [{ table: 'nodes', key: 'a' }] });
    await store.write(put(3, 'b'));
    await client.compact((await client.status()).revision);
    attach();
    await expect.poll(() => events).toEqual(['reset']);
    expect(replica.everything()).toEqual(put(3, 'b'));
  });

  test('that is behind does not mislead a new leader', async () => {
    const client = await etcd.client();
    const store = await lead(client);
    const { replica, detach } = await detachable();
    await detach();
    await store.write(put(1, 'a'));
    expect(await (await lead(client, 'b', replica)).load()).toEqual(put(1, 'a'));
  });

  test('keeps what it has when a newer format appears', async () => {
    const client = await etcd.client();
    await (await lead(client)).write(put(1, 'a'));
    const replica = await follow(client);
    const unreadable = once(replica, 'unreadable');
    await writeUnfenced(client, { kind: 'put', key: epochKey, value: Buffer.from('{"format":2}') });
    expect(await unreadable).toMatchObject([{ code: 'unsupported' }]);
    expect(replica.everything()).toEqual(put(1, 'a'));
  });
});
