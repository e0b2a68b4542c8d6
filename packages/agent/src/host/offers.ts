import { stat } from 'node:fs/promises';
import { BlockList, isIPv6 } from 'node:net';
import os from 'node:os';
import type { Clock } from '@roost/shared/clock';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type { NodeFacts } from '@roost/shared/node';

export type HostVolume = NonNullable<NodeFacts['hostVolumes']>[number];
type FoundNetwork = NonNullable<NodeFacts['hostNetworks']>[number];

/** With both a range and an interface, an address must match both. */
export interface HostNetwork {
  readonly name: string;
  readonly cidr?: string;
  readonly interface?: string;
  readonly reservedPorts?: readonly number[];
}

const retryMs = 15_000;

export async function checkHostVolumes(volumes: readonly HostVolume[] = []): Promise<void> {
  for (const { name, path } of volumes) {
    await stat(path).catch((cause: unknown) => {
      const why = systemCodeOf(cause) === 'ENOENT' ? `${path} does not exist` : messageOf(cause);
      throw new RoostError('invalid', `Cannot offer the host volume "${name}": ${why}.`, {
        hint: 'Make the folder or mount its disk, or remove the volume from the config.',
        cause,
      });
    });
  }
}

/** Finds this host's address in each network. One that has none yet, such as a VPN at boot, is looked for until it has. */
export class HostNetworks {
  found: readonly FoundNetwork[] | undefined;
  readonly #wanted: readonly HostNetwork[];
  readonly #clock: Clock;
  readonly #onChange: () => void;
  #cancelRetry: (() => void) | undefined;

  constructor(wanted: readonly HostNetwork[] | undefined, clock: Clock, log: Logger, onChange: () => void) {
    this.#wanted = wanted ?? [];
    this.#clock = clock;
    this.#onChange = onChange;
    for (const network of this.#look()) {
      const where = [network.cidr && `in ${network.cidr}`, network.interface && `on ${network.interface}`];
      log.warn(
        `The host network "${network.name}" is not offered until this host has an address ${where.filter(Boolean).join(' ')}.`,
      );
    }
  }

  close(): void {
    this.#cancelRetry?.();
  }

  /** Returns those that are still missing. */
  #look(): HostNetwork[] {
    const missing = this.#wanted.filter((network) => {
      if (this.found?.some(({ name }) => name === network.name)) return false;
      const address = addressIn(network);
      if (address) this.found = [...(this.found ?? []), { name: network.name, address }];
      return !address;
    });
    if (missing.length > 0) {
      this.#cancelRetry = this.#clock.after(retryMs, () => {
        if (this.#look().length < missing.length) this.#onChange();
      });
    }
    return missing;
  }
}

/** IPv4 comes first, and a link-local IPv6 address is of no use without its interface. */
export function addressIn({ cidr, interface: wanted }: Omit<HostNetwork, 'name'>): string | undefined {
  const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');
  const [base = '', bits] = cidr?.split('/') ?? [];
  const range = new BlockList();
  if (cidr) range.addSubnet(base, Number(bits), familyOf(base));
  const addresses = Object.entries(os.networkInterfaces())
    .flatMap(([name, own = []]) => (wanted === undefined || name === wanted ? own : []))
    .filter(({ address }) => !cidr || range.check(address, familyOf(address)));
  return (addresses.find(({ family }) => family === 'IPv4') ?? addresses.find(({ scopeid }) => !scopeid))?.address;
}
