import { isIP } from 'node:net';
import { RoostError } from './errors.ts';

export interface SocketAddress {
  readonly address: string;
  readonly port: number;
}

/** Reads `192.168.1.5:8600` or `[::1]:8600`. */
export function parseSocketAddress(text: string, defaultPort?: number): SocketAddress {
  const [, bracketed, plain, digits] = /^(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?$/.exec(text) ?? [];
  const address = bracketed ?? plain ?? text;
  const port = digits ? Number(digits) : defaultPort;
  if (isIP(address) && port && port <= 65_535) return { address, port };
  const expected = 'Expected an IP address and a port, such as "127.0.0.1:8600"';
  throw new RoostError('invalid', `${expected}, not ${JSON.stringify(text)}.`);
}

/** Where a listener binds, unless it is switched off. */
export function parseListener(text: string): SocketAddress | 'off' {
  return text === 'off' ? text : parseSocketAddress(text);
}
