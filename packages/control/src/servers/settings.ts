import os from 'node:os';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import { formatServerAddress, parseServerAddress } from '@roost/shared/server-address';
import { checkAutopilotConfig } from '../autopilot/config.ts';
import type { AutopilotConfig } from '../autopilot/records.ts';
import { type Addresses, addressesOf } from '../listener/addresses.ts';
import type { Membership } from './membership.ts';

export interface ServerSettings {
  readonly dataDir: string;
  /** An IP address of this host, or 0.0.0.0 or :: for all of them. */
  readonly bind: string;
  /** 4646 by default. 0 takes any free port. */
  readonly port?: number;
  /** Further names or addresses by which this server is reached. The first goes in its URL. */
  readonly advertise?: readonly string[];
  readonly name?: string;
  readonly zone?: string;
  readonly datacenter?: string;
  readonly upgradeVersion?: string;
  readonly pingIntervalMs?: number;
  readonly nodeDownAfterMs?: number;
  /** Plain HTTP on loopback, and no token for the API. */
  readonly isDev?: boolean;
  /** The etcd program, if it is not on PATH. */
  readonly etcd?: string;
  readonly etcdClientPort?: number;
  readonly etcdPeerPort?: number;
  readonly join?: JoinSettings;
  /** For a cluster that this server founds. */
  readonly autopilot?: Partial<AutopilotConfig>;
  /** Makes this server the only voter of a cluster that has lost its quorum. */
  readonly isRecovering?: boolean;
}

export interface JoinSettings {
  readonly addresses?: readonly string[];
  readonly token?: string;
  /** Stands in for a token among servers that have no cluster yet. */
  readonly secret?: string;
  readonly expectedServers?: number;
  readonly retryIntervalMs?: number;
  /** Without it, or with 0, there is no end to the retries. */
  readonly maxRetries?: number;
}

type Defaulted = 'port' | 'advertise' | 'name' | 'zone' | 'datacenter' | 'upgradeVersion' | 'isDev' | 'join';
export type Plan = ServerSettings &
  Required<Pick<ServerSettings, Defaulted | 'pingIntervalMs' | 'nodeDownAfterMs'>> & { readonly addresses: Addresses };

/** A setting that is not given stays as a member of a cluster last had it, since the others know it by those. */
export function planOf(settings: ServerSettings, remembered: Membership['settings'] | undefined): Plan {
  const { pingIntervalMs = 10_000, nodeDownAfterMs = 30_000, isDev = false, join = {} } = settings;
  if (!(pingIntervalMs > 0 && nodeDownAfterMs > pingIntervalMs)) {
    const message = `Nodes cannot ping every ${pingIntervalMs} ms and count as down after ${nodeDownAfterMs} ms.`;
    throw new RoostError('invalid', message, { hint: 'Allow a silence of about three pings.' });
  }
  if (settings.autopilot) checkAutopilotConfig(settings.autopilot);
  // Autopilot would take it for no version at all, and never start the upgrade.
  if (settings.upgradeVersion && !/^v?\d/.test(settings.upgradeVersion)) {
    throw new RoostError(
      'invalid',
      `The upgrade version ${JSON.stringify(settings.upgradeVersion)} is not a version.`,
      {
        hint: 'Give --upgrade-version or upgrade_version numbers that rise with each image, such as 1.8.0.',
      },
    );
  }
  const advertise = settings.advertise ?? remembered?.advertise ?? [];
  return {
    ...settings,
    dataDir: path.resolve(settings.dataDir),
    port: settings.port || (remembered?.port ?? settings.port ?? 4646),
    advertise,
    name: settings.name ?? remembered?.name ?? os.hostname(),
    zone: settings.zone ?? remembered?.zone ?? '',
    datacenter: settings.datacenter ?? remembered?.datacenter ?? 'dc1',
    upgradeVersion: settings.upgradeVersion ?? remembered?.upgradeVersion ?? '',
    etcd: settings.etcd ?? remembered?.etcd,
    addresses: addressesOf(settings.bind, advertise, isDev),
    pingIntervalMs,
    nodeDownAfterMs,
    isDev,
    join,
  };
}

export function joinUrlsOf(plan: Plan): string[] {
  return (plan.join.addresses ?? []).map((text) => formatServerAddress(parseServerAddress(text, true)));
}
