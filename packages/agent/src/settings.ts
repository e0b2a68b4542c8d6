import type { Consent } from '@roost/shared/consent';
import type { Resources } from '@roost/shared/node';
import type { DiscoverySettings } from './discovery/options.ts';
import type { DockerPolicy } from './drivers/docker/policy.ts';
import type { HostNetwork, HostVolume } from './host/offers.ts';

/** An agent's flags and config file, merged. What is absent takes its default. */
export interface AgentSettings extends DiscoverySettings {
  readonly dataDir: string;
  /** URLs. Needed only for the first start: the data directory remembers them. */
  readonly servers: readonly string[];
  /** Needed only for the first start. */
  readonly joinToken?: string;
  readonly name?: string;
  readonly advertise?: string;
  readonly networkInterface?: string;
  readonly datacenter?: string;
  readonly pool?: string;
  readonly class?: string;
  readonly meta?: Readonly<Record<string, string>>;
  readonly consents?: readonly Consent[];
  /** Overrides what the host reports. */
  readonly total?: Partial<Resources>;
  readonly reserved?: Partial<Resources>;
  readonly reservedPorts?: readonly number[];
  readonly dynamicPorts?: { readonly min?: number; readonly max?: number };
  /** Lets the agent put the routes of frontends into the host's firewall. */
  readonly isRouting?: boolean;
  /** As in DOCKER_HOST, which is the default. */
  readonly dockerHost?: string;
  /** Docker's config.json, for registry credentials. */
  readonly dockerAuthFile?: string;
  readonly docker?: DockerPolicy;
  readonly hostVolumes?: readonly HostVolume[];
  readonly hostNetworks?: readonly HostNetwork[];
  /** Of no effect without the consent `host_updates`. */
  readonly hostUpdates?: HostUpdateSettings;
  readonly upgrades?: UpgradeSettings;
}

/** What a new version must do to pass its trial. */
export interface UpgradeSettings {
  readonly reconnectTimeoutMs?: number;
  readonly minHealthyTimeMs?: number;
}

export interface HostUpdateSettings {
  /** The folder that a host config's paths start in. */
  readonly root?: string;
  /** For /bin/sh, like the next. */
  readonly rebootCommand?: string;
  readonly systemctlCommand?: string;
  /** How long the host may take to go down. */
  readonly rebootTimeoutMs?: number;
  readonly bootIdFile?: string;
}
