import { readFileSync } from 'node:fs';
import { isIP, isIPv4, isIPv6, SocketAddress } from 'node:net';
import os from 'node:os';
import { domainToASCII } from 'node:url';
import { RoostError } from '@roost/shared/errors';
import { hostAndPort } from '@roost/shared/words';

/** The names by which a server is reached. */
export interface Addresses {
  readonly local: string;
  readonly public: string;
  /** Every name and address that its certificate must cover. */
  readonly certified: readonly string[];
}

const bridgeName = /^(docker|br-|veth|virbr|cni)/;

export function addressesOf(bindAsGiven: string, advertise: readonly string[], isDev: boolean): Addresses {
  const bind = checkBind(bindAsGiven, isDev);
  const advertised = advertise.map(checkAdvertised);
  const isWildcard = bind === '0.0.0.0' || bind === '::';
  const own = isWildcard ? interfaceAddresses().filter((address) => bind === '::' || isIPv4(address)) : [bind];
  // The nomad CLI expects "server.global.nomad" when it is told which server name to check.
  const names = ['localhost', '127.0.0.1', 'server.global.nomad', hostNameOf(os.hostname()) ?? []].flat();
  return {
    local: isWildcard ? '127.0.0.1' : bind,
    public: advertised[0] ?? own.find((address) => !isLoopback(address)) ?? (isWildcard ? '127.0.0.1' : bind),
    certified: [...new Set([...own, ...names, ...advertised])],
  };
}

/** Whether a server that goes by one address should go by another, which it would choose if it started now. */
export function hasMoved(from: string, to: string): boolean {
  if (from === to) return false;
  const usable = Object.entries(os.networkInterfaces())
    .filter(([name]) => !bridgeName.test(name))
    .flatMap(([, addresses = []]) => addresses.map(({ address }) => address))
    .filter((address) => !isLoopback(address));
  return usable.includes(to) && !usable.includes(from);
}

export function isOwnAddress(address: string): boolean {
  return ['0.0.0.0', '::'].includes(address) || isLoopback(address) || interfaceAddresses().includes(address);
}

export function urlOf(scheme: string, host: string, port: number): string {
  return `${scheme}://${hostAndPort(host, port)}`;
}

export function isLoopback(address: string): boolean {
  return address === '::1' || (isIPv4(address) && address.startsWith('127.'));
}

/** Whether a Host header names this host in a way that nobody else's DNS can. */
export function isLoopbackHost(header: string): boolean {
  const host = header.toLowerCase().replace(/:\d+$/, '');
  return host === 'localhost' || host === '[::1]' || isLoopback(host);
}

function checkBind(text: string, isDev: boolean): string {
  if (!isIP(text)) {
    throw new RoostError('invalid', `Cannot listen on ${JSON.stringify(text)}: it is not an IP address.`, {
      hint: "Give --bind one of this host's IP addresses with no port, or 0.0.0.0 for all of them.",
    });
  }
  const bind = canonicalAddress(text);
  if (isDev && !isLoopback(bind)) {
    throw new RoostError('invalid', `A development server has no TLS and no token, so it cannot listen on ${bind}.`, {
      hint: 'Use 127.0.0.1, or "roost server" for a server that other hosts can reach.',
    });
  }
  return bind;
}

function checkAdvertised(text: string): string {
  const name = isIP(text) ? canonicalAddress(text) : hostNameOf(text);
  if (name && name !== '0.0.0.0' && name !== '::') return name;
  throw new RoostError('invalid', `Cannot advertise ${JSON.stringify(text)}: it is not a host's name or IP address.`, {
    hint: 'Give a name such as roost.example.org, or an address, with no scheme and no port.',
  });
}

function canonicalAddress(address: string): string {
  return new SocketAddress({ address, family: isIPv6(address) ? 'ipv6' : 'ipv4' }).address;
}

/** Go refuses a whole certificate for one malformed name. */
function hostNameOf(text: string): string | undefined {
  const name = /[/\\?#]/.test(text) ? '' : domainToASCII(text).replace(/\.$/, '');
  return /^[\w-]{1,63}(\.[\w-]{1,63})*$/.test(name) ? name : undefined;
}

/** The likeliest to be reachable come first: the default route's, rather than those of Docker's bridges. */
function interfaceAddresses(): string[] {
  const preferred = defaultInterface();
  const rankOf = (name: string): number => (name === preferred ? 0 : bridgeName.test(name) ? 2 : 1);
  return Object.entries(os.networkInterfaces())
    .sort(([a], [b]) => rankOf(a) - rankOf(b))
    .flatMap(([, addresses = []]) => addresses.filter(({ scopeid }) => !scopeid).map(({ address }) => address));
}

function defaultInterface(): string | undefined {
  try {
    return /^(\S+)\t0{8}\t/m.exec(readFileSync('/proc/net/route', 'utf8'))?.[1];
  } catch {
    // Only Linux has this file, and any interface is a fair guess without it.
    return undefined;
  }
}
