import { asBool, asEntries, asItems, asString, type Value } from '@roost/jobspec/hcl/value';
import type { Consent } from '@roost/shared/consent';
import { RoostError } from '@roost/shared/errors';
import { parseListener, parseSocketAddress } from '@roost/shared/socket-address';
import type { Config, Role } from './config.ts';
import { dockerSettings } from './host-settings.ts';
import {
  asAbsolutePath,
  asAmount,
  asCommand,
  asDurationMs,
  asHost,
  asLogLevel,
  asPort,
  asPortList,
  asServerAddress,
  asSharedSecret,
} from './values.ts';

/** Gives what one setting adds to the config so far. */
export type Setting = (value: Value, earlier: Config) => Config;

const common: Record<string, Setting> = {
  name: (value) => ({ name: asString(value) }),
  data_dir: (value) => ({ dataDir: asString(value) }),
  datacenter: (value) => ({ datacenter: asString(value) }),
  log_level: (value) => ({ logLevel: asLogLevel(value) }),
  'advertise.http': (value) => ({ advertise: withoutPort(asHost(value)) }),
};

const addServers: Setting = (value, { servers = [] }) => ({
  servers: [...servers, ...asItems(value).map(asServerAddress)],
});
const setJoinToken: Setting = (value) => ({ joinToken: asString(value) });

const server: Record<string, Setting> = {
  bind_addr: (value) => ({ bind: asHost(value) }),
  'ports.http': (value) => ({ port: asPort(value) }),
  'server.enabled': requireEnabled('server'),
  'server.redundancy_zone': (value) => ({ zone: asString(value) }),
  'server.min_heartbeat_ttl': (value) => ({ pingIntervalMs: asDurationMs(value) }),
  'server.heartbeat_grace': (value) => ({ heartbeatGraceMs: asDurationMs(value) }),
  'server.upgrade_version': (value) => ({ upgradeVersion: asString(value) }),
  'server.etcd_path': (value) => ({ etcd: asString(value) }),
  'ports.etcd_client': (value) => ({ etcdClientPort: asPort(value) }),
  'ports.etcd_peer': (value) => ({ etcdPeerPort: asPort(value) }),
  'server.join_token': setJoinToken,
  'server.encrypt': (value) => ({ sharedSecret: asSharedSecret(value) }),
  'server.bootstrap_expect': (value) => ({ expectedServers: asAmount(value) }),
  ...joining('server'),
  ...joining('server.server_join'),
  'autopilot.cleanup_dead_servers': autopilot((value) => ({ cleansUpDeadServers: asBool(value) })),
  'autopilot.last_contact_threshold': autopilot((value) => ({ lastContactThresholdMs: asDurationMs(value) })),
  'autopilot.max_trailing_logs': autopilot((value) => ({ maxTrailingLogs: asAmount(value) })),
  'autopilot.server_stabilization_time': autopilot((value) => ({ stabilizationMs: asDurationMs(value, 0) })),
  'autopilot.failed_server_threshold': autopilot((value) => ({ failedThresholdMs: asDurationMs(value) })),
  'autopilot.dead_server_threshold': autopilot((value) => ({ deadThresholdMs: asDurationMs(value) })),
  'autopilot.min_quorum': autopilot((value) => ({ minQuorum: asAmount(value) })),
  'autopilot.enable_redundancy_zones': autopilot((value) => ({ usesRedundancyZones: asBool(value) })),
  'autopilot.disable_upgrade_migration': autopilot((value) => ({ disablesUpgradeMigration: asBool(value) })),
  'autopilot.enable_custom_upgrades': autopilot((value) => ({ usesCustomUpgrades: asBool(value) })),
};

const setDockerHost: Setting = (value) => ({ dockerHost: asString(value) });
const setDockerAuth: Setting = (value) => ({ dockerAuthFile: asString(value) });

const agent: Record<string, Setting> = {
  'client.enabled': requireEnabled('agent'),
  'client.servers': addServers,
  'client.server_join.retry_join': addServers,
  'client.join_token': setJoinToken,
  'client.node_pool': (value) => ({ pool: asString(value) }),
  'client.node_class': (value) => ({ class: asString(value) }),
  'client.meta': (value, { meta }) => ({
    meta: { ...meta, ...Object.fromEntries([...asEntries(value)].map(([key, item]) => [key, asString(item)])) },
  }),
  'client.network_interface': (value) => ({ networkInterface: asHost(value) }),
  'client.dns': (value) => ({ dns: parseListener(asHost(value)) }),
  'client.dns_upstreams': (value) => ({
    dnsUpstreams: asItems(value).map((item) => parseSocketAddress(asHost(item), 53)),
  }),
  'client.consul_api': (value) => ({ consulApi: parseListener(asHost(value)) }),
  'client.routing': (value) => ({ isRouting: asBool(value) }),
  // To Nomad, a total of 0 means "as detected".
  'client.cpu_total_compute': (value) => ({ totalCpuMhz: asAmount(value) || undefined }),
  'client.memory_total_mb': (value) => ({ totalMemoryMiB: asAmount(value) || undefined }),
  'client.min_dynamic_port': (value) => ({ minDynamicPort: asPort(value) }),
  'client.max_dynamic_port': (value) => ({ maxDynamicPort: asPort(value) }),
  'client.reserved.cpu': (value) => ({ reservedCpuMhz: asAmount(value) }),
  'client.reserved.memory': (value) => ({ reservedMemoryMiB: asAmount(value) }),
  'client.reserved.reserved_ports': (value) => ({ reservedPorts: asPortList(value) }),
  'client.host_updates.enabled': allow('host_updates'),
  'client.host_updates.root': hostUpdates((value) => ({ root: asAbsolutePath(value) })),
  'client.host_updates.reboot_command': hostUpdates((value) => ({ rebootCommand: asCommand(value) })),
  'client.host_updates.reboot_timeout': hostUpdates((value) => ({ rebootTimeoutMs: asDurationMs(value) })),
  'client.host_updates.systemctl_command': hostUpdates((value) => ({ systemctlCommand: asCommand(value) })),
  'client.host_updates.boot_id_file': hostUpdates((value) => ({ bootIdFile: asAbsolutePath(value) })),
  'client.upgrades.enabled': allow('upgrades'),
  'client.upgrades.reconnect_timeout': upgrades((value) => ({ reconnectTimeoutMs: asDurationMs(value) })),
  'client.upgrades.min_healthy_time': upgrades((value) => ({ minHealthyTimeMs: asDurationMs(value) })),
  'client.options.driver.raw_exec.enable': allow('raw_exec'),
  'client.options.docker.privileged.enabled': allow('privileged'),
  'client.options.docker.volumes.enabled': allow('host_paths'),
  'client.options.docker.endpoint': setDockerHost,
  'client.options.docker.auth.config': setDockerAuth,
  'plugin.raw_exec.config.enabled': allow('raw_exec'),
  'plugin.docker.config.allow_privileged': allow('privileged'),
  'plugin.docker.config.volumes.enabled': allow('host_paths'),
  'plugin.docker.config.allow_devices': allow('devices'),
  ...dockerSettings,
  'plugin.docker.config.endpoint': setDockerHost,
  'plugin.docker.config.auth.config': setDockerAuth,
};

/** What each role acts on, by path: `plugin "docker" { config { endpoint } }` is "plugin.docker.config.endpoint". */
export const settings: Readonly<Record<Role, ReadonlyMap<string, Setting>>> = {
  server: new Map(Object.entries({ ...common, ...server })),
  agent: new Map(Object.entries({ ...common, ...agent })),
};

/** Settings of Nomad's that lie so near one of ours that they would be taken for a misspelling. */
export const lookalikes: ReadonlySet<string> = new Set([
  'acl',
  'tls',
  'ui',
  'log_file',
  'log_json',
  'client.disk_total_mb',
  'client.client_min_port',
  'client.client_max_port',
  'client.reserved.cores',
  'client.server_join.retry_max',
]);

/** Why a setting of Nomad's that a server's file is likely to have is not needed. */
export const reasonsUnused: ReadonlyMap<string, string> = new Map([
  ['server.raft_protocol', 'Consensus comes from etcd, and autopilot works whatever this says.'],
  ['server.non_voting_server', 'Every server joins as a standby, and autopilot chooses which ones vote.'],
  ['server.rejoin_after_leave', 'A server that comes back always rejoins.'],
  ['ports.rpc', 'Agents and servers use the HTTP port. For etcd, set ports { etcd_client, etcd_peer }.'],
  ['ports.serf', 'Agents and servers use the HTTP port. For etcd, set ports { etcd_client, etcd_peer }.'],
]);

function joining(block: string): Record<string, Setting> {
  return {
    [`${block}.retry_join`]: addServers,
    [`${block}.start_join`]: addServers,
    [`${block}.retry_interval`]: (value) => ({ retryIntervalMs: asDurationMs(value) }),
    [`${block}.retry_max`]: (value) => ({ maxRetries: asAmount(value) }),
  };
}

function autopilot(read: (value: Value) => Config['autopilot']): Setting {
  return (value, earlier) => ({ autopilot: { ...earlier.autopilot, ...read(value) } });
}

function hostUpdates(read: (value: Value) => Config['hostUpdates']): Setting {
  return (value, earlier) => ({ hostUpdates: { ...earlier.hostUpdates, ...read(value) } });
}

function upgrades(read: (value: Value) => Config['upgrades']): Setting {
  return (value, earlier) => ({ upgrades: { ...earlier.upgrades, ...read(value) } });
}

function allow(consent: Consent): Setting {
  return (value, { consents = [] }) => {
    const others = consents.filter((each) => each !== consent);
    return { consents: asBool(value) ? [...others, consent] : others };
  };
}

function requireEnabled(role: Role): Setting {
  return (value) => {
    if (asBool(value)) return {};
    throw new RoostError('invalid', `This turns off what "roost ${role}" is there to run.`, {
      hint: 'Set it to true, or give this command another file.',
    });
  };
}

function withoutPort(address: string): string {
  return /^\[(.+)\](?::\d+)?$/.exec(address)?.[1] ?? address.replace(/^([^:]+):\d+$/, '$1');
}
