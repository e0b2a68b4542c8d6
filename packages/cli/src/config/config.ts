import type { DiscoverySettings } from '@roost/agent/discovery/options';
import type { DockerPolicy } from '@roost/agent/drivers/docker/policy';
import type { HostNetwork, HostVolume } from '@roost/agent/host/offers';
import type { HostUpdateSettings, UpgradeSettings } from '@roost/agent/settings';
import type { AutopilotConfig } from '@roost/control/autopilot/records';
import type { Consent } from '@roost/shared/consent';
import type { LogLevel } from '@roost/shared/log';

export type Role = 'server' | 'agent';

/** What config files say, flat. `settings.ts` fills it in, and the commands lay their flags over it. */
export interface Config extends DiscoverySettings {
  name?: string;
  dataDir?: string;
  datacenter?: string;
  logLevel?: LogLevel;
  advertise?: string;

  bind?: string;
  port?: number;
  zone?: string;
  pingIntervalMs?: number;
  heartbeatGraceMs?: number;
  upgradeVersion?: string;
  etcd?: string;
  etcdClientPort?: number;
  etcdPeerPort?: number;
  sharedSecret?: string;
  expectedServers?: number;
  retryIntervalMs?: number;
  maxRetries?: number;
  autopilot?: Partial<AutopilotConfig>;

  servers?: readonly string[];
  joinToken?: string;
  pool?: string;
  class?: string;
  meta?: Readonly<Record<string, string>>;
  networkInterface?: string;
  isRouting?: boolean;
  consents?: readonly Consent[];
  totalCpuMhz?: number;
  totalMemoryMiB?: number;
  reservedCpuMhz?: number;
  reservedMemoryMiB?: number;
  reservedPorts?: readonly number[];
  minDynamicPort?: number;
  maxDynamicPort?: number;
  dockerHost?: string;
  dockerAuthFile?: string;
  docker?: DockerPolicy;
  hostVolumes?: readonly HostVolume[];
  hostNetworks?: readonly HostNetwork[];
  hostUpdates?: HostUpdateSettings;
  upgrades?: UpgradeSettings;
}
