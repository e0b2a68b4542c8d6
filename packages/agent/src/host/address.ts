import dgram from 'node:dgram';
import { once } from 'node:events';
import { isIP, isIPv6 } from 'node:net';
import os from 'node:os';
import { RoostError } from '@roost/shared/errors';
import { endpointOf, isLoopback } from '@roost/shared/server-address';
import type { AgentSettings } from '../settings.ts';
import { addressIn } from './offers.ts';
import { readSystemFile } from './system-file.ts';

const lookupDeadlineMs = 2000;

/** The address at which other hosts reach this one's ports. */
export async function chooseAddress(
  { advertise, networkInterface }: AgentSettings,
  servers: readonly URL[],
  remembered: string | undefined,
): Promise<string> {
  if (advertise !== undefined) return checkedAddress(advertise);
  if (networkInterface !== undefined) return addressOf(networkInterface) ?? remembered ?? refuse(networkInterface);
  const routed = (await Promise.all(servers.map(addressTowards))).find(Boolean);
  return routed ?? remembered ?? (await defaultAddress()) ?? '127.0.0.1';
}

/** That of the interface with the default route, or else of the first that has one. */
async function defaultAddress(): Promise<string | undefined> {
  const routes = await readSystemFile('/proc/net/route');
  const outward = Object.entries(os.networkInterfaces()).find(([, list]) => list?.some(({ internal }) => !internal));
  const name = /^(\S+)\t00000000\t/m.exec(routes)?.[1] ?? outward?.[0];
  return name === undefined ? undefined : addressOf(name);
}

function checkedAddress(address: string): string {
  if (isIP(address) && address !== '0.0.0.0' && address !== '::') return address;
  throw new RoostError('invalid', `Cannot advertise "${address}": it is not the IP address of one host.`, {
    hint: 'Give the address at which other hosts reach this one, such as 192.168.1.20, with no port.',
  });
}

function addressOf(name: string): string | undefined {
  return addressIn({ interface: name });
}

function refuse(name: string): never {
  throw new RoostError('invalid', `This host has no network interface "${name}" with an address.`, {
    hint: `It has: ${Object.keys(os.networkInterfaces()).join(', ')}.`,
  });
}

/** Connecting a UDP socket sends nothing, but makes the kernel choose the route. */
async function addressTowards(server: URL): Promise<string | undefined> {
  const { host, port } = endpointOf(server);
  const socket = dgram.createSocket(isIPv6(host) ? 'udp6' : 'udp4');
  try {
    socket.connect(port, host);
    await once(socket, 'connect', { signal: AbortSignal.timeout(lookupDeadlineMs) });
    const { address } = socket.address();
    // Debian gives a host's own name a loopback address, which would hide its ports from every other node.
    return isLoopback(address) && !isLoopback(host) ? undefined : address;
  } catch {
    return undefined;
  } finally {
    socket.close();
  }
}
