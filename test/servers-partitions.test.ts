import { describe, expect, test } from 'vitest';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { voters } from './support/faulty-group.ts';
import { canSplitNetworks, SplitGroup } from './support/split-group.ts';

describe.skipIf(!((await hasEtcd()) && canSplitNetworks()))('a split network', { timeout: 180_000 }, () => {
  test('only a majority takes writes, every side answers stale reads, and all of it heals', async () => {
    const group = await new SplitGroup().assemble();
    const members = group.memberIds();
    const writes = group.writeThroughAll();
    const expectCutOff = async (name: string) => {
      const hasLeader = () => group.apiOf(name).get('/status/leader').then(Boolean, String);
      await expect.poll(hasLeader).not.toBe(true);
      const [write] = await Promise.all([
        group.cliAt(name, 'var', 'put', '-force', 'refused', 'key=value'),
        expect(group.paths(name)).rejects.toThrow('No cluster leader'),
      ]);
      expect(write).toMatchObject({ code: 1, stderr: expect.stringMatching(/No cluster leader.*Nothing was changed/) });
      expect(await group.apiOf(name).get('/jobs?stale')).toMatchObject([{ ID: 'dns' }]);
    };
    const heal = async () => {
      group.heal();
      await writes.resumeThrough(voters);
      await group.votersAre(voters);
    };

    // The leader is the minority. Its agents can still reach it, and must leave it all the same.
    const { leader, others } = await group.inMidRollout(async (leader, others) => {
      group.split([leader], others);
      await writes.resumeThrough(others);
    });
    await Promise.all([expectCutOff(leader), group.expectLogsAt(others[0])]);
    const successor = await group.leader(others[0]);
    await heal();
    expect(await group.leader(leader)).toBe(successor);

    await group.inMidRollout(async () => {
      group.split(...voters.map((name) => [name]));
      await Promise.all(voters.map(expectCutOff));
      await heal();
    });

    for (const name of voters) await group.expectLogsAt(name);
    expect(await group.paths('server')).not.toContain('refused');
    expect(group.memberIds()).toEqual(members);
    await writes.verify();
  });
});
