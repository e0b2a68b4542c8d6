import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { contentOf, put } from '../store/testing/contract.ts';
import { EtcdClient } from './client.ts';
import { hasEtcd } from './testing/has-etcd.ts';
import { eventually, follow, founding, lead, ownEtcd, serve } from './testing/local-etcd.ts';

describe.skipIf(!(await hasEtcd()))('a member', () => {
  test('ignores ETCD_ variables, turns strangers away, and comes back from a kill with its data', async () => {
    vi.stubEnv('ETCD_NAME', 'repeats-a-flag');
    onTestFinished(() => void vi.unstubAllEnvs());
    const etcd = ownEtcd();
    const member = await etcd.found();
    const stranger = { ...(await ownEtcd().credentials()), ca: (await etcd.credentials()).ca };
    await expect(new EtcdClient([member.clientUrl], stranger).status()).rejects.toThrow(/cannot reach etcd/);

    const store = await lead(await etcd.client(member));
    await store.write(put(1, 'a'));
    process.kill(Number(member.pid), 'SIGKILL');
    expect(await eventually(() => store.load())).toEqual(put(1, 'a'));
  });

  test('names a port that is in use', async () => {
    const etcd = ownEtcd();
    const parts = await etcd.memberParts();
    const squatter = createServer().listen(parts.peerPort, parts.bindAddress);
    onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');
    await expect((await etcd.newMember(parts)).start(founding)).rejects.toThrow(
      `Cannot open etcd's peer port, ${parts.peerPort} on 127.0.0.2: it is in use.`,
    );
  });

  test('whose folder is gone does not start a cluster afresh', async () => {
    const member = await ownEtcd().newMember();
    await expect(serve(member, { kind: 'existing' })).rejects.toThrow(/holds no data/);
    expect(member.state).toBe('lost-data');
  });

  test('forced to start anew from an older copy takes replicas back with it', async () => {
    const etcd = ownEtcd();
    const parts = await etcd.memberParts();
    const member = await etcd.found(parts);
    const client = await etcd.client(member);
    const store = await lead(client);
    await store.write(put(1, 'kept'));
    await member.stop();
    cpSync(parts.folder, `${parts.folder}.copy`, { recursive: true });
    await serve(member, { kind: 'existing' });
    await store.write(put(2, 'lost'));
    const replicaClient = await etcd.client(member);
    const replica = await follow(replicaClient);

    replicaClient.setEndpoints([]);
    await member.wipe();
    expect(await member.hasData()).toBe(false);
    cpSync(`${parts.folder}.copy`, parts.folder, { recursive: true });
    await serve(member, { kind: 'force-new' });
    // The new history passes the replica's revision before the replica sees it.
    const next = await lead(client, 'b');
    await next.write(put(2, 'new'));
    replicaClient.setEndpoints([member.clientUrl]);
    await expect.poll(() => replica.everything().entries.map(({ key }) => key)).toEqual(['kept', 'new']);
  });

  test('three on different addresses grow, hand over, outlast a hang, and tell removal from loss', async () => {
    const etcd = ownEtcd();
    const a = await etcd.found();
    const client = await etcd.client(a);
    const store = await lead(client);
    const b = await etcd.addVoter(client);
    const c = await etcd.addVoter(client);
    const members = await client.members();
    const idOf = (url: string) => members.find(({ clientUrl }) => clientUrl === url)?.id ?? '';
    expect(members.map(({ isLearner }) => isLearner)).toEqual([false, false, false]);
    await client.moveLeader(idOf(b.clientUrl));
    expect((await client.status({ endpoint: b.clientUrl })).leaderId).toBe(idOf(b.clientUrl));

    const replica = await follow(await etcd.client(c, a));
    process.kill(Number(c.pid), 'SIGSTOP');
    expect((await store.write(put(1, 'a'))).kind).toBe('committed');
    await expect.poll(() => replica.index).toBe(1);

    await c.stop();
    rmSync(`${etcd.folder}/127.0.0.4`, { recursive: true });
    await expect(serve(c, { kind: 'join', members })).rejects.toThrow(/did not start/);
    expect(c.state).toBe('lost-data');

    await eventually(() => client.remove(idOf(c.clientUrl)));
    const gone = once(a, 'gone');
    const survivor = await etcd.client(a, b);
    await eventually(() => survivor.remove(idOf(a.clientUrl), { endpoint: b.clientUrl }));
    expect(await gone).toEqual(['removed']);
    expect((await contentOf(await lead(survivor, 'b'))).index).toBe(1);
  });
});
