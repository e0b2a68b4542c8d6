import { isIP } from 'node:net';
import type { ContainerNetwork, DockerConfig } from '@roost/shared/driver-config';
import { compareText } from '@roost/shared/text-order';
import { nonEmpty, withoutUndefined } from '../optional.ts';
import { readDockerName } from './names.ts';
import type { Section } from './section.ts';

export type Networks = ReadonlyMap<string, Omit<ContainerNetwork, 'aliases'>>;

export function readDriver(declared: Section, usual: string, name: string | undefined): ContainerNetwork['driver'] {
  const options = declared.textMap('driver_opts');
  return (name ?? usual) === usual && Object.keys(options).length === 0 ? undefined : { name: name ?? usual, options };
}

export function readNetworks(section: Section, project: string): Networks {
  const keys = new Set(['default', ...section.keys()]);
  return new Map([...keys].map((key) => [key, readNetwork(section.child(key), key, project)]));
}

function readNetwork(declared: Section, key: string, project: string): Omit<ContainerNetwork, 'aliases'> {
  const driver = declared.text('driver');
  if (driver === 'overlay') declared.notice('driver', 'overlay becomes a bridge on the node: Roost has no overlay.');
  // Any container may join a bridge.
  declared.flag('attachable');
  declared.ignore(['labels'], 'Roost puts no labels of yours on a network');
  if (declared.flag('enable_ipv4') === false) declared.ignore(['enable_ipv4'], 'a network always has IPv4');
  const ipam = declared.child('ipam');
  if ((ipam.text('driver') ?? 'default') !== 'default') {
    ipam.unsupported('driver', "Roost uses only Docker's own", 'Make the network yourself, and mark it external.');
  }
  ipam.ignore(['options'], "Docker's own address driver has none");
  const subnets = ipam.children('config').map((pool) => {
    pool.ignore(['aux_addresses'], 'keep addresses free with ip_range');
    const cidr = pool.requiredText('subnet');
    if (cidr && !isIP(cidr.replace(/\/\d{1,3}$|$/, (bits) => (bits ? '' : '/')))) {
      pool.invalid('subnet', 'must be like 172.20.0.0/24.');
    }
    return withoutUndefined({ cidr, gateway: readAddress(pool, 'gateway'), range: pool.text('ip_range') });
  });
  return withoutUndefined({
    ...readDockerName(declared, key, project),
    driver: readDriver(declared, 'bridge', driver === 'overlay' ? undefined : driver),
    isInternal: declared.flag('internal') || undefined,
    hasIpv6: declared.flag('enable_ipv6') || undefined,
    subnets: nonEmpty(subnets),
  });
}

type Joining = Pick<DockerConfig, 'networkMode' | 'networks' | 'macAddress'>;

/** `names` are what the service answers to on every network that it joins. */
export function readJoining(service: Section, names: readonly string[], networks: Networks): Joining {
  const section = service.child('networks');
  const networkMode = service.text('network_mode');
  const ownMac = service.text('mac_address');
  if (networkMode) {
    if (section.keys().length > 0) service.invalid('networks', 'cannot stand beside network_mode.', 'Remove one.');
    for (const key of section.keys()) section.take(key);
    return { networkMode, macAddress: ownMac };
  }
  const joined = (nonEmpty(section.keys()) ?? ['default'])
    .map((key) => ({
      key,
      entry: section.child(key),
      priority: section.child(key).integer('priority', -(2 ** 31)) ?? 0,
    }))
    .sort((a, b) => b.priority - a.priority || compareText(a.key, b.key));
  const macAddress = joined[0]?.entry.text('mac_address') ?? ownMac;
  const list = joined.flatMap(({ key, entry }, index) => {
    if (index > 0) entry.ignore(['mac_address'], "only a container's first network can be given one");
    entry.ignore(['link_local_ips', 'driver_opts', 'gw_priority', 'interface_name'], 'Roost leaves that to Docker');
    const own = withoutUndefined({
      aliases: [...new Set([...names, ...entry.texts('aliases')])].filter(Boolean),
      ipv4Address: readAddress(entry, 'ipv4_address'),
      ipv6Address: readAddress(entry, 'ipv6_address'),
    });
    const network = section.resolve(key, key, 'network', networks);
    return network ? { ...network, ...own } : [];
  });
  // This is how a Swarm stack asks for the host's network. Docker's own networks take no aliases.
  const builtIn = list.find(({ name }) => ['host', 'bridge', 'none'].includes(name));
  if (builtIn && list.length > 1) service.invalid('networks', `cannot join Docker's "${builtIn.name}" and others.`);
  return builtIn ? { networkMode: builtIn.name, macAddress } : { networks: list, macAddress };
}

function readAddress(section: Section, key: string): string | undefined {
  return section.parsed(key, 'an IP address', (text) => (isIP(text) ? text : undefined));
}
