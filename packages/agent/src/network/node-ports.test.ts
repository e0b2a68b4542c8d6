import { execFileSync, spawnSync } from 'node:child_process';
import { createLogger } from '@roost/shared/log';
import { expect, test } from 'vitest';
import { ForwardPermit } from './forward-permit.ts';
import { rulesetOf } from './ruleset.ts';
import { lacksPrivateNetworks, privateNetwork } from './testing/private-network.ts';

const ip = (network, ...commands: string[]) => network.run('ip', ['-batch', '-'], `${commands.join('\n')}\n`);
const address = (name: string, cidr: string) => `address add ${cidr} dev ${name}\nlink set ${name} up`;

/** A node with a container, and a client and a second node on its LAN. Only the node has the rules. */
async function smallLan() {
  const [node, client, other, container] = await Promise.all([1, 2, 3, 4].map(privateNetwork));
  await ip(
    node,
    'link add eth0 type bridge',
    `link add v1 master eth0 up type veth peer name eth0 netns ${client.pid}`,
    `link add v2 master eth0 up type veth peer name eth0 netns ${other.pid}`,
    `link add docker0 type veth peer name eth0 netns ${container.pid}`,
    address('eth0', '198.51.100.1/24'),
    address('docker0', '172.17.0.1/16'),
  );
  await ip(client, address('eth0', '198.51.100.2/24'));
  await ip(other, address('eth0', '198.51.100.3/24'));
  await ip(container, address('eth0', '172.17.0.2/16'), 'route add default via 172.17.0.1');
  execFileSync('nsenter', [`--net=/proc/${node.pid}/ns/net`, 'sh', '-c', 'echo 1 >/proc/sys/net/ipv4/ip_forward']);
  const published = { address: '198.51.100.1', port: 25_000 };
  const remote = { address: '198.51.100.3', port: 8001 };
  const route = (protocol, port, ...endpoints) => ({
    address: '10.213.0.1',
    protocol,
    port,
    nodePorts: [port],
    endpoints,
  });
  const routes = [
    route('tcp', 30_001, remote),
    route('udp', 30_001, remote),
    route('tcp', 8003, published),
    route('tcp', 30_003),
  ];
  const shortcut = { protocol: 'tcp', published, inside: { address: '172.17.0.2', port: 8002 }, bridge: 'docker0' };
  await node.run('nft', ['-f', '-'], rulesetOf('roost_test', routes, [shortcut]));
  return { node, client, container };
}

test.skipIf(lacksPrivateNetworks)("a node's port leads to pods on any node, from anywhere but loopback", async () => {
  const { node, client, container } = await smallLan();
  for (const { ask } of [client, node, container]) {
    expect([await ask('tcp', '198.51.100.1', 30_001), await ask('udp', '198.51.100.1', 30_001)]).toEqual([
      '8001',
      '8001',
    ]);
  }
  expect(await client.ask('tcp', '198.51.100.1', 8003)).toBe('8002');
  expect(await client.ask('tcp', '198.51.100.1', 30_003)).toBe('ECONNREFUSED');
  expect([await node.ask('tcp', '127.0.0.1', 8003), await node.ask('tcp', '198.51.100.3', 8003)]).toEqual([
    '8003',
    '8003',
  ]);
});

test.skipIf(lacksPrivateNetworks || spawnSync('iptables', ['--version']).status !== 0)(
  "node ports get past Docker's policy of forwarding nothing, by one rule that goes with them",
  async () => {
    const { node, client } = await smallLan();
    await node.run('iptables', ['-P', 'FORWARD', 'DROP']);
    const permit = new ForwardPermit('roost_test', false, node.run, createLogger('test', 'silent'));
    await permit.set(true);
    permit.doubt();
    await permit.set(true);
    expect(await client.ask('tcp', '198.51.100.1', 30_001)).toBe('8001');
    await permit.set(false);
    expect(await node.run('iptables', ['-S', 'FORWARD'])).toBe('-P FORWARD DROP\n');
  },
);
