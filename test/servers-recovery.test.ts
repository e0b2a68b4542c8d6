import { execFile } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { type ServerGroup, serverGroup } from './support/server-group.ts';
import { systemJob } from './support/system-job.ts';

const nomad = process.env.NOMAD;
const names = ['server', 'two', 'three'];

describe.skipIf(!(await hasEtcd()))("an operator's tools for several servers", { timeout: 180_000 }, () => {
  test('the commands for servers, autopilot and snapshots work through any server', async () => {
    const group = await serverGroup();
    const writer = group.startWriting();
    await group.grow('two', 'three');
    const ours = async (line: string) => {
      const run = await group.cliAt('two', ...line.split(' '));
      expect(run.code, run.output).toBe(0);
      return run.stdout;
    };
    const clis = nomad ? [ours, (line: string) => stockCli(group, 'two', line)] : [ours];
    const addressOf = (name: string) => new URL(group.urlOf(name)).host;

    for (const [at, cli] of clis.entries()) {
      expect((await cli('server members')).match(/alive/g)).toHaveLength(3);
      await cli(`operator autopilot set-config -max-trailing-logs=${300 + at}`);
      expect(await cli('operator autopilot get-config')).toContain(`MaxTrailingLogs = ${300 + at}`);
      await expect.poll(() => cli('operator autopilot health')).toMatch(/Failure ?Tolerance\W+1/);
      const leader = await group.leader();
      const heir = names.find((name) => name !== leader && name !== 'three');
      await cli(`operator raft transfer-leadership -peer-address=${addressOf(heir)}`);
      await group.votersAre(names);
      expect(await cli('operator raft list-peers')).toMatch(new RegExp(`^${heir}\\b.* leader +true`, 'm'));
    }
    const stale = await group.cliAt('two', 'operator', 'autopilot', 'set-config', '-min-quorum=3', '-check-index=1');
    expect(stale.code).toBe(1);
    const refused = await group.cliAt('two', 'server', 'force-leave', await group.leader());
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('transfer-leadership') });

    // This comes within the 5 s for which etcd refuses after a promotion, unless the host is slow.
    // With a long stabilization, the one that loses its vote does not get it straight back.
    await ours('operator autopilot set-config -server-stabilization-time=1h');
    await ours('operator raft remove-peer three');
    expect(await group.roles()).toEqual({ server: 'voter', two: 'voter', three: 'standby' });
    const { ID } = (await group.health()).Servers.find(({ Name }) => Name === 'three');
    const forceLeave = 'server force-leave three.global';
    const stockRemovals = nomad ? [forceLeave, `operator raft remove-peer -peer-id=${ID}`] : [];
    for (const remove of [() => ours(forceLeave), ...stockRemovals.map((line) => () => stockCli(group, 'two', line))]) {
      await group.kill('three');
      await expect.poll(() => ours('server members')).toMatch(/^three .* failed/m);
      await remove();
      expect(await group.roles()).toEqual({ server: 'voter', two: 'voter' });
      await group.boot('three');
      await expect.poll(() => group.roles()).toMatchObject({ three: 'standby' });
    }
    await writer.verify();

    await ours('var put kept a=before');
    await clis.at(-1)('operator snapshot save backup.snap');
    await ours('var put -force kept a=after');
    await ours('var put later a=b');
    await ours('operator snapshot restore backup.snap');
    for (const name of names) {
      const read = () => group.apiOf(name).get<any>({ path: '/var/kept', query: { stale: true } });
      await expect.poll(async () => (await read()).Items).toEqual({ a: 'before' });
    }
    // The next leader loads what the restore wrote.
    await ours('operator raft transfer-leadership');
    expect(await ours('var list')).not.toContain('later');
    expect(Object.keys(await group.roles())).toHaveLength(3);
    await writer.verify();
  });

  test('--recover brings back a lost quorum, and the old voters yield, even as a majority that was removed', async () => {
    const group = await serverGroup();
    await group.startAgent('a');
    expect(await group.cli('job', 'run', group.write('dns.hcl', systemJob()))).toMatchObject({ code: 0 });
    const tasks = group.processes();
    const before = group.startWriting();
    await group.grow('two', 'three');

    await group.kill('three');
    const early = await group.spawnServer('three', ['--recover']).done;
    expect(early).toMatchObject({ code: 1, stderr: expect.stringContaining('--recover would split it') });
    // It comes back without its etcd data, and with a token to rotate.
    const tokenAt = (name: string) => readFileSync(`${group.dataDir(name)}/server.token`, 'utf8');
    const oldToken = tokenAt('three');
    for (const file of ['etcd', 'server.token']) rmSync(`${group.dataDir('three')}/${file}`, { recursive: true });
    await (await group.boot('three', [])).says('Starting an etcd member');
    await group.votersAre(names);
    expect(tokenAt('three')).not.toBe(oldToken);
    await expect.poll(() => names.map(tokenAt)).toEqual(Array(3).fill(tokenAt('three')));
    await before.verify();
    // A member's disk learns that a write is committed only with a later one.
    await group.api.put('/var/last', { Path: 'last', Items: { a: 'b' } });
    await expect.poll(() => group.apiOf('three').get({ path: '/var/last', query: { stale: true } })).toBeDefined();

    await Promise.all([group.kill('server'), group.kill('three')]);
    await expect.poll(() => group.apiOf('two').get('/status/leader')).toBe('');
    expect((await group.spawnServer('three', ['--recover']).done).stderr).toContain('and two are most of');
    expect((await group.cliAt('two', 'operator', 'raft', 'list-peers', '-stale')).stdout).toMatch(/^three .* true/m);
    expect((await group.cliAt('two', 'operator', 'snapshot', 'save', '-stale', 'last.snap')).code).toBe(0);
    await group.kill('two');
    const ruinous = `${group.folder}/ruinous-etcd`;
    const script = `[ "$1" = --version ] && exec etcd "$@"; rm -r ${group.dataDir('three')}/etcd/member/snap; sleep 1; exit 2`;
    writeFileSync(ruinous, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const failed = await group.spawnServer('three', ['--recover', '--etcd', ruinous]).done;
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringMatching(/put the data back.*status 2/) });
    expect(existsSync(`${group.dataDir('three')}/etcd/member/snap/db`)).toBe(true);
    await group.boot('three', ['--recover', '--etcd', 'etcd']);
    await group.votersAre(['three']);
    await before.verify();
    await expect
      .poll(async () => (await group.cliAt('three', 'alloc', 'logs', '-job', 'dns')).output)
      .toBe('release 1\n');
    await group.api.put('/var/recovered', { Path: 'recovered', Items: { a: 'b' } });
    for (const name of ['server', 'two']) await group.apiOf('three').put(`/agent/force-leave?node=${name}`);

    // While the survivor is down, the two elect a leader of their own.
    await group.kill('three');
    await Promise.all([group.boot('server'), group.boot('two')]);
    await expect
      .poll(() => group.daemons.get('server').stderr + group.daemons.get('two').stderr)
      .toContain('This server leads');
    await group.apiOf('two').put('/var/recovered', { Path: 'recovered', Items: { a: 'split' } });
    await group.boot('three', []);

    await group.votersAre(names, 'three');
    for (const name of names) {
      const read = () => group.apiOf(name).get<any>({ path: '/var/recovered', query: { stale: true } });
      await expect.poll(async () => (await read()).Items).toEqual({ a: 'b' });
    }
    await before.verify('server');
    expect(group.processes()).toEqual(tasks);
  });
});

async function stockCli(group: ServerGroup, through: string, line: string) {
  const NOMAD_CACERT = `${group.dataDir('server')}/ca.pem`;
  const env = { NOMAD_ADDR: group.urlOf(through), NOMAD_TOKEN: group.serverFile('admin.token'), NOMAD_CACERT };
  return (await promisify(execFile)(nomad, line.split(' '), { cwd: group.folder, env })).stdout;
}
