import { readdirSync, readFileSync } from 'node:fs';
import { BlockList, isIP, isIPv4 } from 'node:net';
import os from 'node:os';
import path from 'node:path';
import type { Clock } from '@roost/shared/clock';
import type { SocketAddress } from '@roost/shared/socket-address';
import { resolverAddresses } from '../../network/ruleset.ts';

export interface Host {
  /** The folder that /etc, /run and /sys are in. */
  readonly root: string;
  interfaces(): NodeJS.Dict<readonly Pick<os.NetworkInterfaceInfo, 'address' | 'cidr'>[]>;
}

interface Seen {
  readonly atMs: number;
  readonly resolvers: readonly string[];
  /** Worked out at the first question, since it takes a look at every interface. */
  locals?: BlockList;
}

const thisHost: Host = { root: '/', interfaces: os.networkInterfaces };
/** DHCP changes the resolvers, and Docker the bridges. */
const freshForMs = 1000;
/** The C library reads no more either. */
const mostUpstreams = 3;

/** Whom the host asks for names, and which addresses are its own and its containers'. */
export class HostNetwork {
  readonly #host: Host;
  readonly #clock: Clock;
  #seen: Seen | undefined;

  constructor(clock: Clock, host = thisHost) {
    this.#clock = clock;
    this.#host = host;
  }

  /** The given servers or else the host's, without any that is this agent: its `listener`, or the containers' address. */
  upstreams(given: readonly SocketAddress[] | undefined, listener: SocketAddress | undefined): SocketAddress[] {
    const isAgent = ({ address, port }: SocketAddress): boolean => {
      if (resolverAddresses.some((each) => each === address)) return true;
      if (port !== listener?.port) return false;
      return ['0.0.0.0', '::'].includes(listener.address) ? this.#isOwn(address) : address === listener.address;
    };
    const all = given ?? this.#look().resolvers.map((address) => ({ address, port: 53 }));
    return all.filter((each) => !isAgent(each)).slice(0, mostUpstreams);
  }

  /** A server that the kernel can send a container to, which rules out loopback and so systemd-resolved's stub. */
  fallback(upstreams: readonly SocketAddress[]): SocketAddress | undefined {
    const behindStub = this.#nameServersIn('run/systemd/resolve/resolv.conf').map((address) => ({ address, port: 53 }));
    const candidates = [...upstreams, ...this.upstreams(behindStub, undefined)];
    return candidates.find(({ address }) => isIPv4(address) && !address.startsWith('127.'));
  }

  /** Whether it is this host, or a container on it. */
  isLocal(address: string): boolean {
    // A bridge's address shows only once its first container runs, which then asks at once.
    return [freshForMs, freshForMs / 50].some((oldestMs) => {
      const seen = this.#look(oldestMs);
      seen.locals ??= this.#locals();
      return seen.locals.check(address, familyOf(address));
    });
  }

  #isOwn(address: string): boolean {
    const own = Object.values(this.#host.interfaces()).flat();
    return address.startsWith('127.') || own.some((each) => each?.address === address);
  }

  #look(oldestMs = freshForMs): Seen {
    const atMs = this.#clock.monotonicMs();
    if (this.#seen && atMs - this.#seen.atMs < oldestMs) return this.#seen;
    const named = this.#nameServersIn('etc/resolv.conf');
    // With no server named, the C library asks this host.
    this.#seen = { atMs, resolvers: named.length > 0 ? named : ['127.0.0.1'] };
    return this.#seen;
  }

  #locals(): BlockList {
    const locals = new BlockList();
    locals.addSubnet('127.0.0.0', 8);
    for (const address of resolverAddresses) locals.addAddress(address);
    for (const [name, addresses = []] of Object.entries(this.#host.interfaces())) {
      const isForContainers = this.#isContainerBridge(name);
      for (const { address, cidr } of addresses) {
        locals.addAddress(address, familyOf(address));
        // Every link has the same link-local range.
        if (!isForContainers || !cidr || address.startsWith('fe80:')) continue;
        locals.addSubnet(address, Number(cidr.split('/')[1]), familyOf(address));
      }
    }
    return locals;
  }

  /** A bridge with any other kind of port, such as a hypervisor's, leads to other hosts. */
  #isContainerBridge(name: string): boolean {
    try {
      const ports = readdirSync(path.join(this.#host.root, 'sys/class/net', name, 'brif'));
      return ports.every((port) => port.startsWith('veth'));
    } catch {
      return false;
    }
  }

  #nameServersIn(file: string): string[] {
    try {
      const lines = readFileSync(path.join(this.#host.root, file), 'utf8').matchAll(/^\s*nameserver[ \t]+([^\s#;]+)/gm);
      return [...lines].map(([, address = '']) => address).filter((address) => isIP(address));
    } catch {
      return [];
    }
  }
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIPv4(address) ? 'ipv4' : 'ipv6';
}
