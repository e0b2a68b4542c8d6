import { isIP } from 'node:net';
import type { Group, Port, Task } from '@roost/shared/job';
import { withoutUndefined } from '../../optional.ts';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { readName } from './names.ts';
import { inOrder } from './order.ts';
import { portRules } from './unused-fields.ts';

/** A group's static ports, by number. */
export type StaticPorts = Map<number, readonly Port[]>;

export function readPorts(networks: readonly Block[], holders: StaticPorts): Port[] {
  const blocks = ['ReservedPorts', 'DynamicPorts'].flatMap((key) => networks.flatMap((network) => network.blocks(key)));
  const labels = new Set<string>();
  const ports = blocks.map((block) => readPort(block, labels, holders));
  ports.sort(staticFirst);
  const order = networks.flatMap((network) => network.texts('PortOrder'));
  return inOrder(ports, order, (port) => port.label);
}

function readPort(block: Block, labels: Set<string>, holders: StaticPorts): Port {
  const label = readName(block, 'Label', 'port', labels);
  if (label.includes('=')) block.invalid('Label', 'cannot hold "=", since it names environment variables.');
  const number = block.integer('Value', 0, 65_535) || undefined;
  // Nomad's -1 asks for the same port inside as outside, which is the default here.
  const to = Math.max(0, block.integer('To', -1, 65_535) ?? 0) || undefined;
  const network = block.text('HostNetwork') ?? 'default';
  const port = withoutUndefined({
    label,
    static: number,
    to,
    hostNetwork: network === 'default' ? undefined : network,
    address: block.text('Address'),
    protocol: block.oneOf('Protocol', ['tcp', 'udp']),
  });
  if (port.address !== undefined && !isIP(port.address))
    block.expected('Address', 'an IP address, such as "127.0.0.1"');
  if (port.address && port.hostNetwork) block.invalid('Address', 'cannot go with host_network.', 'Remove one of them.');
  if (number !== undefined) {
    const others = holders.get(number) ?? [];
    const holder = others.find((other) => overlap(port, other));
    if (holder) block.invalid('Value', `${number} is already taken by port ${quote(holder.label)}.`);
    holders.set(number, [...others, port]);
  }
  block.finish(portRules);
  return port;
}

/** Whether two ports could not both have one number on a node. */
function overlap(a: Port, b: Port): boolean {
  if (a.protocol && b.protocol && a.protocol !== b.protocol) return false;
  const covers = (wide: Port, { address = '' }: Port): boolean =>
    wide.address === (isIP(address) === 6 ? '::' : '0.0.0.0');
  return covers(a, b) || covers(b, a) || (a.address === b.address && a.hostNetwork === b.hostNetwork);
}

/** Nothing maps a port for a group of plain processes, so each takes the one that it listens on. */
export function withoutMapping(networks: readonly Block[], { tasks, ports }: Pick<Group, 'tasks' | 'ports'>): Port[] {
  const bridge = networks.find((network) => /^(bridge$|cni\/)/.test(`${network.peek('Mode')}`));
  const taken = new Set(ports.map((port) => port.static));
  const unmapped = ports.map((port) => {
    if (!bridge || !tasks.every(isProcess) || port.static || !port.to || taken.has(port.to)) return port;
    taken.add(port.to);
    bridge.notice(
      'DynamicPorts',
      `port ${quote(port.label)} becomes static = ${port.to}: a plain process has no port mapping.`,
    );
    return { ...port, static: port.to };
  });
  return unmapped.some((port, index) => port !== ports[index]) ? unmapped.sort(staticFirst) : unmapped;
}

function staticFirst(a: Port, b: Port): number {
  return Number(a.static === undefined) - Number(b.static === undefined);
}

export function readNetworkSettings(
  networks: readonly Block[],
  group: Pick<Group, 'tasks' | 'ports'>,
): Pick<Group, 'networkMode' | 'dns' | 'hostname'> {
  const networkMode = readMode(networks, group);
  const blocks = networks.map((network) => network.block('DNS'));
  const listed = (key: string): string[] => blocks.flatMap((block) => block.texts(key));
  const dns = { servers: listed('Servers'), searches: listed('Searches'), options: listed('Options') };
  for (const block of blocks) block.finish();
  const hasDns = Object.values(dns).some((list) => list.length > 0);
  if (hasDns && group.tasks.some(isProcess)) {
    networks[0]?.notice('DNS', "dns applies only to containers. A plain process uses the host's resolver.");
  }
  const [hostname] = networks.flatMap((network) => {
    const name = network.text('Hostname');
    if (name !== undefined && !networkMode) network.notice('Hostname', 'hostname applies only with mode "bridge".');
    return name ?? [];
  });
  return { networkMode, dns: hasDns ? dns : undefined, hostname };
}

function readMode(networks: readonly Block[], group: Pick<Group, 'tasks' | 'ports'>): Group['networkMode'] {
  let shared: Group['networkMode'];
  for (const network of networks) {
    const given = network.text('Mode') ?? '';
    const isCni = given.startsWith('cni/');
    if (isCni) network.notice('Mode', `mode ${quote(given)} runs as "bridge", ${withoutCni}`);
    const mode = isCni ? 'bridge' : network.oneOf('Mode', ['host', 'bridge', 'none']);
    if (mode === undefined || mode === 'host') continue;
    if (shared && shared !== mode) network.invalid('Mode', `contradicts the earlier network's, ${quote(shared)}.`);
    shared = mode;
    judgeProcesses(network, mode, group);
  }
  return group.tasks.every(isProcess) ? undefined : shared;
}

const withoutCni =
  "with its ports on the node's address. For an address of its own, name a Docker macvlan network in network_mode.";

/** A plain process stays in the host's network. That is safe for a chore, and when no port or container counts on it. */
function judgeProcesses(network: Block, mode: string, { tasks, ports }: Pick<Group, 'tasks' | 'ports'>): void {
  const needsNoBridge = tasks.every(isProcess) && ports.every((port) => (port.to ?? port.static) === port.static);
  for (const task of tasks.filter(isProcess)) {
    const isChore = task.lifecycle?.isSidecar === false;
    if (mode === 'bridge' && (isChore || needsNoBridge)) {
      network.notice('Mode', `the task ${quote(task.name)} is a plain process, and uses the host's network.`);
    } else {
      const what = `mode ${quote(mode)} for the ${task.config.driver} task ${quote(task.name)}`;
      network.unsupported('Mode', what, 'Remove mode, or run the task with docker.');
    }
  }
}

function isProcess(task: Task): boolean {
  return task.config.driver !== 'docker';
}
