import { describe, expect, test } from 'vitest';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { FaultyGroup, voters } from './support/faulty-group.ts';

describe.skipIf(!(await hasEtcd()))('servers that fail', { timeout: 180_000 }, () => {
  test('a rollout carries on when the leader is killed, loses its etcd, or hangs', async () => {
    const group = await new FaultyGroup().assemble();
    const members = group.memberIds();
    const writes = group.writeThroughAll();

    const killed = await group.inMidRollout(async (leader, others) => {
      await group.kill(leader);
      await writes.resumeThrough(others);
    });
    for (const name of killed.others) await group.expectLogsAt(name);
    await group.boot(killed.leader);
    await group.votersAre(voters);

    await group.inMidRollout(async (leader) => {
      const pid = group.etcdPid(leader);
      process.kill(pid, 'SIGKILL');
      await expect.poll(() => group.etcdPid(leader) ?? pid).not.toBe(pid);
      await writes.resumeThrough(voters);
    });
    await group.votersAre(voters);

    // Its etcd member stays up, and goes on leading until another server asks it not to.
    let ask: Awaited<ReturnType<typeof group.prepareRead>>;
    const hung = await group.inMidRollout(async (leader, others) => {
      ask = await group.prepareRead(leader, '/v1/vars?prefix=while');
      group.daemons.get(leader).child.kill('SIGSTOP');
      await writes.resumeThrough(others);
    });
    const [witness] = hung.others;
    const world = async () => ({
      leader: await group.leader(witness),
      nodes: await group.apiOf(witness).get('/nodes'),
      deployments: await group.apiOf(witness).get('/deployments'),
    });
    const before = await world();
    await group.put(witness, 'while-it-hung');
    const answer = await ask();
    group.daemons.get(hung.leader).child.kill('SIGCONT');
    expect(await answer.text).toContain('while-it-hung');
    await writes.resumeThrough(voters);
    await group.votersAre(voters, witness);
    await group.expectLogsAt(hung.leader);
    expect(await world()).toEqual(before);

    group.expectNoRestart();
    expect(group.memberIds()).toEqual(members);
    await writes.verify();
  });

  test('servers reboot in turn and then all at once, and none is removed', async () => {
    const group = await new FaultyGroup().assemble();
    const members = group.memberIds();
    const writes = group.writeThroughAll();

    for (const name of voters) {
      expect(await group.kill(name, 'SIGTERM')).toMatchObject({ code: 0 });
      await writes.resumeThrough(group.running);
      await group.boot(name);
      await writes.resumeThrough(voters);
      await group.votersAre(voters);
    }

    await Promise.all(voters.map((name) => group.kill(name)));
    await group.boot('three');
    expect((await group.cliAt('three', 'server', 'members')).stdout).toMatch(/server[\s\S]*two/);
    await group.boot('two');
    await writes.resumeThrough(['two', 'three']);
    await group.boot('server');
    await writes.resumeThrough(voters);
    await group.votersAre(voters);

    await group.expectLogsAt('server');
    await group.inMidRollout(async (leader, others) => {
      await group.kill(leader, 'SIGTERM');
      await writes.resumeThrough(others);
      await group.boot(leader);
    });
    expect(group.memberIds()).toEqual(members);
    await writes.verify();
  });
});
