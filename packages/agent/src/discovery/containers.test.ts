import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, onTestFinished, test } from 'vitest';
import { lacksPrivateNetworks, privateNetwork } from '../network/testing/private-network.ts';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { openDiscovery } from './testing/small-cluster.ts';

const entering = ({ pid }) => `--net=/proc/${pid}/ns/net`;

async function startRole(network, ...args: string[]) {
  const script = fileURLToPath(new URL('./testing/dns-role.ts', import.meta.url));
  // /sys shows the interfaces of the namespace that mounted it.
  const withOwnSys = ['unshare', '--mount', 'sh', '-c', 'mount -t sysfs sysfs /sys && exec "$@"', 'sh'];
  const command = [entering(network), ...withOwnSys, process.execPath, '--import', 'tsx', script, ...args];
  const child = spawn('nsenter', command, { stdio: ['ignore', 'inherit', 'inherit', 'ipc'] });
  onTestFinished(() => void child.kill());
  await once(child, 'message');
  return {
    order: async (order: string) => child.send(order) && (await once(child, 'message'))[0],
    crash: () => child.kill('SIGKILL') && once(child, 'exit'),
  };
}

/** Each name's address or error. The upstream server sends whoever asks for big.… to TCP. */
async function resolveIn(network, servers: readonly string[], ...names: string[]) {
  const script = `
    const resolver = new dns.promises.Resolver({ timeout: 5000, tries: 1 });
    resolver.setServers(${JSON.stringify(servers)});
    for (const name of ${JSON.stringify(names)}) console.log(await resolver.resolve4(name).then(String, (e) => e.code));`;
  const node = [process.execPath, '-e', `(async () => {${script}})()`];
  return (await promisify(execFile)('nsenter', [entering(network), ...node])).stdout.trim().split('\n');
}

test.skipIf(lacksPrivateNetworks)(
  'containers have names beside a Pi-hole, and ordinary ones with no agent',
  async () => {
    const [host, container, router] = await Promise.all([privateNetwork(), privateNetwork(), privateNetwork()]);
    const ip = (network, ...commands: string[]) => network.run('ip', ['-batch', '-'], `${commands.join('\n')}\n`);
    const address = (name: string, cidr: string) => `address add ${cidr} dev ${name}\nlink set ${name} up`;
    await ip(
      host,
      'link add docker0 type bridge',
      `link add veth1 master docker0 up type veth peer name eth0 netns ${container.pid}`,
      `link add eth0 type veth peer name eth0 netns ${router.pid}`,
      address('docker0', '172.17.0.1/16'),
      address('eth0', '198.51.100.2/24'),
    );
    await ip(container, address('eth0', '172.17.0.2/16'), 'route add default via 172.17.0.1');
    await ip(router, address('eth0', '198.51.100.1/24'), 'route add 10.213.0.0/16 via 198.51.100.2');
    await promisify(execFile)('nsenter', [entering(host), 'sh', '-c', 'echo 1 >/proc/sys/net/ipv4/ip_forward']);
    const dataDir = scratchFolder();
    const startAgent = () => startRole(host, 'agent', dataDir, '198.51.100.1');
    const [agent] = await Promise.all([
      startAgent(),
      startRole(router, 'upstream', '203.0.113.1'),
      startRole(host, 'upstream', '203.0.113.53'),
    ]);
    expect(await host.run('nft', ['list', 'ruleset'])).toBe('');
    const servers = await agent.order('resolver');
    // What Docker writes for a published port 53.
    const published = (hook: string) =>
      `chain ${hook} { type nat hook ${hook} priority -100; fib daddr type local udp dport 53 dnat to 172.17.0.1; }`;
    await host.run('nft', ['-f', '-'], `table ip docker {\n${published('prerouting')}\n${published('output')}\n}\n`);

    const names = ['web.service.consul', 'example.org', 'big.example.org'];
    const everything = ['192.0.2.11', '203.0.113.1', '203.0.113.1'];
    for (const client of [container, host]) expect(await resolveIn(client, servers, ...names)).toEqual(everything);
    expect(await resolveIn(container, ['172.17.0.1'], 'example.org')).toEqual(['203.0.113.53']);
    expect(await resolveIn(router, servers, 'example.org')).toEqual(['EREFUSED']);

    expect(await agent.order('check')).toEqual([]);
    const [own] = /roost_dns_\w+/.exec(await host.run('nft', ['list', 'tables']));
    await host.run('nft', ['delete', 'table', 'ip', own]);
    expect(await agent.order('check')).toContain('nft');
    expect(await resolveIn(container, servers, ...names)).toEqual(everything);

    await agent.crash();
    for (const client of [container, host]) {
      expect(await resolveIn(client, servers, ...names.slice(1))).toEqual(everything.slice(1));
    }
    const restarted = await startAgent();
    expect(await resolveIn(container, servers, ...names)).toEqual(everything);
    await restarted.order('remove');
    expect(await host.run('nft', ['list', 'tables'])).toBe('table ip docker\n');
    expect(await host.run('ip', ['route', 'show', 'table', 'all'])).not.toContain('10.213.');
  },
);

test.each([
  [{ isRouting: false }, '--routing on'],
  [{ isRouting: true, dns: 'off' }, '--dns off'],
  [{ isRouting: true, dockerHost: 'tcp://192.0.2.7:2376' }, 'another host'],
  [{ isRouting: true, dockerHost: '' }, 'Run it as root'],
] as const)("with %o containers keep Docker's DNS, and the log says why once", async (settings, reason) => {
  const lines = [];
  const clock = new FakeClock();
  const log = createLogger('test', 'warn', { write: (line) => lines.push(line) });
  const run = () => Promise.reject(new Error('Run it as root.'));
  const { discovery } = await openDiscovery([], { settings, dataDir: scratchFolder(), log, run, clock });
  expect(await discovery.resolver()).toBeUndefined();
  await clock.advance(60_000);
  expect(await discovery.resolver()).toBeUndefined();
  expect(lines).toEqual([expect.stringContaining(reason)]);
  await discovery.close();
});
