import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { serverGroup, unstartedGroup } from './support/server-group.ts';
import { systemJob } from './support/system-job.ts';

const configRoute = '/operator/autopilot/configuration';
/** Time for autopilot to do what it must not. */
const twoRoundsMs = 1000;
const defaults = {
  CleanupDeadServers: true,
  LastContactThreshold: '200ms',
  ServerStabilizationTime: '10s',
  MaxTrailingLogs: 250,
  MinQuorum: 0,
  EnableRedundancyZones: false,
  DisableUpgradeMigration: false,
  EnableCustomUpgrades: false,
};

test("Nomad's recommended autopilot blocks seed a new cluster, and a changed one is named and ignored", async () => {
  const group = unstartedGroup();
  const blocks = (...settings: string[]) => settings.map((line) => `autopilot {   \n    ${line} \n}\n`).join('\n');
  const recommended = blocks(
    'cleanup_dead_servers = true',
    'last_contact_threshold = "200ms"',
    'server_stabilization_time = "10s"',
    'max_trailing_logs = 250',
    'server_stabilization_time = "10s"',
    'enable_redundancy_zones = true',
    'disable_upgrade_migration = false',
  );
  const opposite = blocks(
    'cleanup_dead_servers = false',
    'last_contact_threshold = "1s"',
    'server_stabilization_time = "30s"',
    'max_trailing_logs = 500',
    'min_quorum = 3',
    'disable_upgrade_migration = true',
    'enable_custom_upgrades = true',
  );
  const bootWith = async (name: string, text: string) => {
    const { stderr } = await group.boot(name, ['--config', group.write(`${name}.hcl`, text)]);
    return { stderr, config: JSON.parse((await group.cli('operator', 'autopilot', 'get-config', '-json')).stdout) };
  };

  const seeded = await bootWith('server', recommended);
  expect(seeded.config).toMatchObject({ ...defaults, EnableRedundancyZones: true });
  expect(seeded.stderr).not.toContain('Ignoring');
  await group.kill('server');
  const later = await bootWith('server', `${recommended}\n${blocks('min_quorum = 3')}`);
  expect(later.config).toEqual(seeded.config);
  expect(later.stderr).toMatch(/"settings":\["min_quorum"\].*set-config.*Ignoring the autopilot block/);
  await group.kill('server');

  expect((await bootWith('other', opposite)).config).toMatchObject({
    CleanupDeadServers: false,
    LastContactThreshold: '1s',
    ServerStabilizationTime: '30s',
    MaxTrailingLogs: 500,
    MinQuorum: 3,
    EnableRedundancyZones: false,
    DisableUpgradeMigration: true,
    EnableCustomUpgrades: true,
  });
});

describe.skipIf(!(await hasEtcd()))('autopilot', { timeout: 180_000 }, () => {
  test("a flapping server gets no vote, a zone's standby replaces its voter, and the dead are cleaned up", async () => {
    const stabilizationMs = 5000;
    const autopilot = { enable_redundancy_zones: true, server_stabilization_time: `${stabilizationMs}ms` };
    const group = await serverGroup(autopilot, ['--zone', 'a']);
    const writer = group.startWriting(() => group.running.filter((name) => name !== 'c1'));
    const seen = async (name: string) => (await group.health()).Servers.find(({ Name }) => Name === name);
    const waitOf = async (name: string) => (await seen(name))?.Waiting?.Reason;
    await group.join('b1', ['--zone', 'b', '--config', group.write('b1.hcl', 'autopilot { min_quorum = 9 }')]);
    await group.daemons.get('b1').says('Ignoring the autopilot block');
    const flapper = await group.join('c1', ['--zone', 'c']);

    const flap = async () => {
      await expect.poll(() => waitOf('c1')).toBe('stabilizing');
      flapper.child.kill('SIGSTOP');
      await expect.poll(() => waitOf('c1')).toBe('unhealthy');
    };
    await flap();
    for (const untilMs = Date.now() + stabilizationMs; Date.now() < untilMs; await flap())
      flapper.child.kill('SIGCONT');
    const { stdout } = await group.cliAt('server', 'operator', 'autopilot', 'health');
    expect(stdout).toMatch(/c1 +It is unhealthy: it does not answer the leader/);
    expect(stdout).toMatch(/b1 +Two voters are less available than one/);
    expect(group.daemons.get('server').stderr).not.toContain('Promoting');

    flapper.child.kill('SIGCONT');
    await group.api.put(configRoute, { ServerStabilizationTime: '1s' });
    await group.votersAre(['server', 'b1', 'c1']);
    await Promise.all([group.join('a2', ['--zone', 'a']), group.join('b2', ['--zone', 'b'])]);
    await expect.poll(async () => [await waitOf('a2'), await waitOf('b2')]).toEqual(['spare', 'spare']);

    await group.api.put(configRoute, { MinQuorum: 5, DeadServerThreshold: '4s' });
    await group.kill('b1');
    await group.votersAre(['server', 'b2', 'c1']);
    await expect.poll(async () => (await group.health()).Notes.join()).toMatch(/b1 is dead.*min_quorum \(5\)/);
    await sleep(twoRoundsMs);
    await group.api.put(configRoute, { MinQuorum: 3, CleanupDeadServers: false });
    await sleep(twoRoundsMs);
    expect((await group.health()).Notes.join()).toMatch(/b1 has failed, and cleanup_dead_servers is off/);
    await group.api.put(configRoute, { CleanupDeadServers: true });
    await expect.poll(() => seen('b1')).toBeUndefined();

    await group.boot('b1', []);
    await expect.poll(() => seen('b1')).toMatchObject({ Healthy: true, Voter: false, RedundancyZone: 'b' });
    await expect.poll(() => existsSync(`${group.dataDir('b1')}/etcd`)).toBe(false);
    await writer.verify('b1');
  });

  test('three newer servers replace three old ones, and an agent that knew only the first follows them', async () => {
    const [old, newer] = [
      ['--upgrade-version', '1.7.0'],
      ['--upgrade-version', '1.10.0'],
    ];
    const group = await serverGroup({ enable_custom_upgrades: true }, old);
    await group.startAgent('a');
    expect(await group.cli('job', 'run', group.write('dns.hcl', systemJob()))).toMatchObject({ code: 0 });
    const tasks = group.processes();
    const writer = group.startWriting();
    await Promise.all([group.join('old2', old), group.join('old3', old)]);
    await group.votersAre(['server', 'old2', 'old3']);

    await Promise.all([group.join('new1', newer), group.join('new2', newer)]);
    const waits = async () => (await group.health()).Servers.flatMap(({ Waiting }) => Waiting?.Message ?? []);
    await expect.poll(waits).toEqual(Array(2).fill(expect.stringMatching(/upgrade waits for 1 more stable server/)));
    await group.join('new3', newer);
    await group.votersAre(['new1', 'new2', 'new3'], 'new1');
    await writer.resumes();

    await Promise.all(['server', 'old2', 'old3'].map((name) => group.kill(name)));
    await writer.resumes();
    const logs = async () => (await group.cliAt('new2', 'alloc', 'logs', '-job', 'dns')).output;
    await expect.poll(logs).toBe('release 1\n');
    // Its --server still names only the first one.
    await group.kill('a');
    await group.startAgent('a');
    await expect.poll(logs).toBe('release 1\n');
    expect(group.processes()).toEqual(tasks);
    await writer.verify();
  });
});
