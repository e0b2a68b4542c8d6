import type { AssignedPort } from '@roost/shared/allocation';
import type { ContainerNetwork, DockerConfig } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import type Docker from 'dockerode';
import type { Launch } from '../driver.ts';
import type { DockerLaunch } from './docker-launch.ts';

type NetworkSpec = Docker.ContainerCreateOptions & { readonly HostConfig: Docker.HostConfig };
type PortBindings = Record<string, { HostIp: string; HostPort: string }[]>;

export const everyAddress = '0.0.0.0';

export function networkModeOf({ networks, networkMode }: DockerConfig): string | undefined {
  return networks?.[0]?.name ?? networkMode;
}

/** Those that must be free for the task to start, whether it or its holder publishes them. */
export function publishedPortsOf(launch: DockerLaunch): readonly AssignedPort[] {
  return launch.sharedNetwork === 'bridge' && !networkModeOf(launch.config) ? launch.ports : ownPortsOf(launch);
}

export function endpointSettingsOf({
  name,
  aliases,
  ipv4Address,
  ipv6Address,
}: ContainerNetwork): Docker.EndpointSettings {
  const IPAMConfig = ipv4Address || ipv6Address ? { IPv4Address: ipv4Address, IPv6Address: ipv6Address } : undefined;
  // The engine's own networks have no name service, and it refuses aliases there.
  return { Aliases: ['bridge', 'host', 'none'].includes(name) ? undefined : [...aliases], IPAMConfig };
}

/** For a task that has a network to itself, or is in the host's or in one that it names. */
export function ownNetworkOf(launch: DockerLaunch): NetworkSpec {
  const { config } = launch;
  // The engine refuses DNS settings for a container that is in another's network.
  const dns = config.networkMode?.startsWith('container:') ? undefined : launch.dns;
  const { ExposedPorts, PortBindings } = publishing(ownPortsOf(launch), launch.hostAddress);
  return {
    Hostname: config.hostname,
    Domainname: config.domainName,
    MacAddress: config.macAddress,
    ExposedPorts,
    NetworkingConfig: endpointOf(config),
    HostConfig: { NetworkMode: networkModeOf(config), PortBindings, ...namesOf([config], dns) },
  };
}

/** Such a task gets its host name, ports, /etc/hosts and /etc/resolv.conf from the holder. */
export function joinedNetworkOf({ config }: DockerLaunch, holderId: string): NetworkSpec {
  if (endpointOf(config)) {
    throw new RoostError(
      'invalid',
      "network_aliases, ipv4_address and ipv6_address do not apply to a group's shared network. Set network_mode to a Docker network.",
    );
  }
  return { ExposedPorts: {}, HostConfig: { NetworkMode: `container:${holderId}`, PortBindings: {} } };
}

/** What all the tasks that share a network ask of it. Where they disagree, the first in the group wins. */
export function heldNetworkOf(launch: DockerLaunch): NetworkSpec {
  const { allocationId, sharedNetwork, owner, groupConfigs = [launch.config] } = launch;
  const configs = groupConfigs
    .filter((config) => config.driver === 'docker')
    .filter((config) => !networkModeOf(config));
  const { ExposedPorts, PortBindings } = publishing(
    sharedNetwork === 'none' ? [] : sharedPortsOf(launch, configs),
    launch.hostAddress,
  );
  const sysctls = configs.toReversed().flatMap((config) => Object.entries(config.sysctls ?? {}));
  const ofNetwork = sysctls.filter(([name]) => name.startsWith('net.'));
  return {
    Hostname:
      launch.hostname ??
      configs.find(({ hostname }) => hostname)?.hostname ??
      `${owner.group.replace(/[^a-z\d]/gi, '-').slice(0, 54)}-${allocationId.slice(0, 8)}`,
    Domainname: configs.find(({ domainName }) => domainName)?.domainName,
    MacAddress: configs.find(({ macAddress }) => macAddress)?.macAddress,
    ExposedPorts,
    HostConfig: {
      NetworkMode: sharedNetwork,
      PortBindings,
      ...namesOf(configs, launch.dns),
      Sysctls: ofNetwork.length > 0 ? Object.fromEntries(ofNetwork) : undefined,
    },
  };
}

function namesOf(configs: readonly DockerConfig[], dns: Launch['dns']): Docker.HostConfig {
  const gather = (
    key: 'dnsServers' | 'dnsSearchDomains' | 'dnsOptions' | 'extraHosts',
    fallback: readonly string[] = [],
  ): string[] | undefined => {
    const written = configs.flatMap((config) => config[key] ?? []);
    const values = new Set(written.length > 0 ? written : fallback);
    return values.size > 0 ? [...values] : undefined;
  };
  return {
    Dns: gather('dnsServers', dns?.servers),
    DnsSearch: gather('dnsSearchDomains', dns?.searches),
    DnsOptions: gather('dnsOptions', dns?.options),
    ExtraHosts: gather('extraHosts'),
  };
}

function endpointOf(config: DockerConfig): NetworkSpec['NetworkingConfig'] {
  const [first] = config.networks ?? [];
  if (first) return { EndpointsConfig: { [first.name]: endpointSettingsOf(first) } };
  const { networkMode = 'bridge', networkAliases = [], ipv4Address, ipv6Address } = config;
  if (networkAliases.length === 0 && !ipv4Address && !ipv6Address) return undefined;
  const IPAMConfig = { IPv4Address: ipv4Address, IPv6Address: ipv6Address };
  return { EndpointsConfig: { [networkMode]: { Aliases: [...networkAliases], IPAMConfig } } };
}

function ownPortsOf({ config, ports }: DockerLaunch): AssignedPort[] {
  const labels = new Set([...(config.ports ?? []), ...(config.portMap ?? []).map(({ label }) => label)]);
  const named = [...labels].map((label) => {
    const port = ports.find((candidate) => candidate.label === label);
    if (port) return mapped(port, [config]);
    throw new RoostError('invalid', `The port "${label}" is not in the group's network block. Add it there.`);
  });
  return /^(host$|none$|container:)/.test(networkModeOf(config) ?? '') ? [] : named;
}

/** A task that has a network of its own publishes its ports itself, and the holder would take them first. */
function sharedPortsOf(launch: DockerLaunch, sharing: readonly DockerConfig[]): AssignedPort[] {
  const others = (launch.groupConfigs ?? []).filter((config) => config.driver === 'docker').filter(networkModeOf);
  const isNamedBy = (configs: readonly DockerConfig[], { label }: AssignedPort): boolean =>
    configs.some(({ ports, portMap }) => ports?.includes(label) || portMap?.some((entry) => entry.label === label));
  return launch.ports
    .filter((port) => isNamedBy(sharing, port) || !isNamedBy(others, port))
    .map((port) => mapped(port, sharing));
}

function mapped(port: AssignedPort, configs: readonly DockerConfig[]): AssignedPort {
  const entry = configs.flatMap(({ portMap = [] }) => portMap).find(({ label }) => label === port.label);
  return entry ? { ...port, to: entry.to } : port;
}

function publishing(
  ports: readonly AssignedPort[],
  hostAddress: string,
): { ExposedPorts: NetworkSpec['ExposedPorts']; PortBindings: PortBindings } {
  const bindings: PortBindings = {};
  for (const { hostPort, to, address = hostAddress, protocol: only } of ports) {
    // With no address, the engine listens on those of IPv6 too, as for a plain `-p 80:80`.
    const HostIp = address === everyAddress ? '' : address;
    for (const protocol of only ? [only] : ['tcp', 'udp']) {
      const inside = `${to || hostPort}/${protocol}`;
      bindings[inside] = [...(bindings[inside] ?? []), { HostIp, HostPort: String(hostPort) }];
    }
  }
  return { ExposedPorts: Object.fromEntries(Object.keys(bindings).map((port) => [port, {}])), PortBindings: bindings };
}
