import { readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { damages } from './support/damage.ts';
import { quickAutopilot, serverGroup } from './support/server-group.ts';
import { canMount, smallDiskCluster } from './support/small-disk.ts';

const isEtcdHere = await hasEtcd();

test.runIf(isEtcdHere && canMount)(
  "a leader's full disk is named, loses nothing, and needs no restart",
  async () => {
    const group = await smallDiskCluster('server', 200);
    const settings = Object.entries(quickAutopilot).map(([name, value]) => `${name} = "${value}"\n`);
    const server = await group.boot('server', ['--config', group.write('s.hcl', `autopilot {\n${settings.join('')}}`)]);
    await group.grow('b', 'c');
    const writer = group.startWriting(() => ['b']);
    group.fill();
    // etcd has room set aside, which takes a few changes to use up.
    const overflow = async () => {
      const Items = { value: `${Math.random()}`.padEnd(60_000) };
      await Promise.allSettled([group.apiOf('b').put('/var/big', { Items })]);
      return server.stderr;
    };
    await expect.poll(overflow, { timeout: 45_000 }).toMatch(/data\/etcd, the disk is full. Free some room/);
    await writer.resumes();
    await expect.poll(() => group.apiOf('server').get('/var/big')).toMatchObject({ Path: 'big' });
    group.free();
    await group.votersAre(['server', 'b', 'c'], 'b');
    await writer.verify('server');
    expect(server.stderr.split('the disk is full').length - 1).toBe(1);
  },
  120_000,
);

test.runIf(isEtcdHere)(
  'a voter whose etcd files are damaged is replaced from the others',
  async () => {
    const group = await serverGroup();
    await group.grow('b', 'c');
    const writer = group.startWriting(() => ['server']);
    await writer.resumes();
    await group.kill('c');
    const wal = path.join(group.dataDir('c'), 'etcd/member/wal');
    damages.emptied(
      path.join(
        wal,
        readdirSync(wal).find((name) => name.endsWith('.wal')),
      ),
      0,
    );
    await (await group.boot('c')).says(/Deleting this server's etcd member/);
    await group.votersAre(['server', 'b', 'c']);
    await writer.verify('c');
  },
  120_000,
);
