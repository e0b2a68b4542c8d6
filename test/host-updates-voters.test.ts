import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { quickAutopilot, type ServerGroup, unstartedGroup } from './support/server-group.ts';
import { simulatedHost } from './support/simulated-host.ts';

const names = ['server', 'two', 'three'];

const hosts = `node_pool "default" { max_unavailable = 3 }
host_config "motd" {
  reboot = "always"
  file "/etc/motd" { content = "patched" }
}`;

/** The group as one host sees it: "server" is its own, and the agent has that one's machine id. */
function seenFrom(group: ServerGroup, name: string, startServer: () => Promise<unknown>): any {
  const own = (daemon: string) => (daemon === 'server' ? name : daemon);
  const shared = ['write', 'dataDir', 'serverFile', 'node', 'processes'].map((key) => [key, group[key].bind(group)]);
  return {
    ...Object.fromEntries(shared),
    folder: group.folder,
    url: group.urlOf(name),
    daemons: { get: (daemon) => group.daemons.get(own(daemon)), set: (daemon, run) => group.daemons.set(daemon, run) },
    spawn: (args, { env }) => group.spawn(args, { env: { ...env, ROOST_MACHINE_ID: name } }),
    startServer,
  };
}

test('hosts with voting servers reboot one at a time, though the pool allows all three', async () => {
  const group = unstartedGroup();
  const spawn = group.spawn.bind(group);
  group.spawn = (args, options) =>
    spawn(args, args[0] === 'server' ? { env: { ROOST_MACHINE_ID: args[args.indexOf('--name') + 1] } } : options);
  const settings = Object.entries(quickAutopilot).map(([name, value]) => `${name} = "${value}"\n`);
  await group.boot('server', ['--config', group.write('first.hcl', `autopilot {\n${settings.join('')}}`)]);
  group.url = group.urlOf('server');
  await group.grow('two', 'three');

  const events: string[] = [];
  const reboot = async (name: string) => {
    events.push(`${name} off`);
    await sleep(1500);
    events.push(`${name} on`);
    await group.boot(name);
  };
  const machines = await Promise.all(
    names.map((name) =>
      simulatedHost(
        seenFrom(group, name, () => reboot(name)),
        `${name}-host`,
        { carriesServer: true },
      ),
    ),
  );
  const writer = group.startWriting();
  const applied = await group.cliAt('server', 'apply', '-f', group.write('hosts.hcl', hosts));
  expect(applied.code, applied.output).toBe(0);
  const status = async () => (await group.api.get<any>('/node/pool/default')).Status;
  await expect.poll(() => events, { timeout: 120_000 }).toHaveLength(6);
  await expect.poll(status, { timeout: 45_000, interval: 200 }).toMatchObject({ Updated: true, ReadyMachineCount: 3 });

  expect(events.join()).toMatch(/^(?:(\w+) off,\1 on,?){3}$/);
  expect(machines.map((host) => [host.read('etc/motd'), host.log()])).toEqual(names.map(() => ['patched', ['reboot']]));
  await group.votersAre(names);
  await writer.verify();
}, 200_000);
