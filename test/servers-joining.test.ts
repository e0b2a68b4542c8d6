import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { freePorts } from './support/free-ports.ts';
import { serverGroup, unstartedGroup } from './support/server-group.ts';
import { systemJob } from './support/system-job.ts';

describe.skipIf(!(await hasEtcd()))('joining servers', () => {
  test.each([
    'A second server is joining',
    'Copying the state into etcd',
    'The copy in etcd is verified',
    'The state is in etcd from now on',
  ])('the first join survives a kill -9 at "%s"', async (step) => {
    const group = await serverGroup({}, ['--port', String(await freePorts(3))]);
    const has = (file: string) => existsSync(path.join(group.dataDir('server'), file));
    const writer = group.startWriting();
    await writer.resumes();

    const first = group.daemons.get('server');
    first.child.stderr.on('data', () => first.stderr.includes(step) && first.child.kill('SIGKILL'));
    const second = group.spawnServer('two', ['--join', group.url, '--token', group.serverFile('server.token')]);
    await first.done;
    expect(has('store/journal') || has('membership.json')).toBe(true);
    if (has('membership.json')) expect(first.stderr).toContain('The copy in etcd is verified');

    await group.boot('server');
    await second.says(/^roost agent /m);
    await expect.poll(() => group.roles()).toEqual({ server: 'voter', two: 'standby' });
    expect([has('store'), has('store.before-etcd/journal')]).toEqual([false, true]);
    await writer.resumes();
    await writer.verify('two');
  });

  test('a join that cannot work says why, and changes nothing on either side', async () => {
    const group = unstartedGroup();
    const etcd = path.join(group.folder, 'etcd');
    const squatter = createServer();
    onTestFinished(() => void squatter.close());
    const peerPort = await freePorts(1);
    await once(squatter.listen(peerPort, '127.0.0.1'), 'listening');
    await Promise.all([
      group.boot('server', ['--etcd', etcd, '--etcd-peer-port', String(peerPort)]),
      group.boot('stranger'),
    ]);
    await group.kill('stranger', 'SIGTERM');
    const oldEtcd = path.join(group.folder, group.write('old-etcd', '#!/bin/sh\necho "etcd Version: 3.3.25"\n'));
    chmodSync(oldEtcd, 0o755);
    const writer = group.startWriting(() => ['server']);
    const filesOf = (name: string) =>
      existsSync(group.dataDir(name)) ? readdirSync(group.dataDir(name)).filter((file) => file !== 'lock') : [];
    const before = { server: filesOf('server'), stranger: filesOf('stranger') };

    const token = group.serverFile('server.token');
    const join = (secret: string) => ['--join', group.urlOf('server'), '--token', secret];
    const nomadFile = 'server {\n bootstrap_expect = 3\n retry_join = ["127.0.0.1:1"]\n}';
    const refusals: [string, string[], RegExp][] = [
      ['none', [...join(token), '--etcd', etcd], /does not exist.*apt install etcd-server/s],
      ['old', [...join(token), '--etcd', oldEtcd], /3\.3\.25.*3\.4\.23 or later.*apt install etcd-server/s],
      ['unready', join(token), /cannot take a second one. On its host: .*does not exist.*apt install/s],
      ['wrong', join(token.replace(/.{4}$/, '0000')), /it is wrong, or has been rotated.*server\.token/s],
      ['agent', join(group.serverFile('agent.token')), /the one for agents.*server\.token/s],
      [
        'foreign',
        join(readFileSync(`${group.dataDir('stranger')}/server.token`, 'utf8').trim()),
        /does not have the CA/,
      ],
      ['stranger', join(token), /another cluster.*Nothing was changed.*empty --data-dir/s],
      ['tokenless', ['--join', group.urlOf('server')], /no token.*server\.token/s],
      ['nomad', ['--config', group.write('nomad.hcl', nomadFile)], /need "encrypt" too.*openssl rand/s],
      ['blue', [...join(token), '--upgrade-version', 'blue'], /"blue" is not a version/],
    ];
    for (const [name, flags, words] of refusals) {
      expect(await group.spawnServer(name, flags).done).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(words),
      });
      expect(filesOf(name)).toEqual(before[name] ?? []);
    }
    expect(filesOf('server')).toEqual(before.server);

    chmodSync(path.join(group.folder, group.write('etcd', '#!/bin/sh\nexec etcd "$@"\n')), 0o755);
    expect((await group.spawnServer('early', join(token)).done).stderr).toContain(`peer port, ${peerPort}`);
    await writer.resumes();
    squatter.close();

    // The first server needs no restart once it is mended, and the token can stay out of the process list.
    const flags = ['--name', 'two', '--data-dir', group.dataDir('two'), '--bind', '127.0.0.1', '--port', '0'];
    group.spawn(['server', ...flags, '--join', group.urlOf('server')], { env: { ROOST_SERVER_TOKEN: token } });
    await expect.poll(() => group.roles()).toEqual({ server: 'voter', two: 'standby' });
    await writer.verify();
  });

  test('servers with one Nomad config file form one cluster, whichever starts first, and outlive a leader', async () => {
    const group = unstartedGroup();
    const names = ['server', 'two', 'three'];
    const firstPort = await freePorts(9);
    const portOf = (name: string) => firstPort + 3 * names.indexOf(name);
    const file = `server {
  enabled          = true
  raft_protocol    = 3
  bootstrap_expect = 3
  encrypt          = "cg8StVXbQJ0gPvMd9o7yrg=="
  server_join {
    retry_join = ${JSON.stringify(names.map((name) => `127.0.0.1:${portOf(name)}`))}
  }
}
autopilot {
  last_contact_threshold    = "1s"
  server_stabilization_time = "1s"
}`;
    const start = (name: string) =>
      group.spawnServer(name, ['--config', group.write(`${name}.hcl`, file), '--port', String(portOf(name))]);

    const early = start('three');
    await early.says('1 of 3 servers are here');
    expect(early.stderr).toMatch(/three\.hcl:3.*raft_protocol|raft_protocol.*three\.hcl:3/s);
    await start('server').says('2 of 3 servers are here');
    expect(names.filter((name) => existsSync(`${group.dataDir(name)}/ca.pem`))).toEqual([]);
    start('two');
    for (const run of group.daemons.values()) await run.says(/^roost agent /m);
    expect([...group.daemons.values()].filter(({ stderr }) => stderr.includes('founds their cluster'))).toHaveLength(1);

    const writer = group.startWriting();
    const leader = await group.leader();
    group.url = group.urlOf(leader);
    await group.startAgent('a');
    expect(await group.cliAt('two', 'job', 'run', group.write('dns.hcl', systemJob()))).toMatchObject({ code: 0 });
    const tasks = group.processes();
    await group.votersAre(names);
    expect(await group.health()).toMatchObject({ Healthy: true, FailureTolerance: 1 });
    const logsAt = async (name: string) => (await group.cliAt(name, 'alloc', 'logs', '-job', 'dns')).output;
    const follower = names.find((name) => name !== leader);
    expect(await logsAt(follower)).toBe('release 1\n');

    await group.kill(leader);
    await writer.resumes();
    await expect.poll(() => logsAt(follower)).toBe('release 1\n');
    await group.boot(leader);
    await group.votersAre(names);
    expect(group.processes()).toEqual(tasks);
    await writer.verify();
  }, 120_000);
});
