import { isIPv4, isIPv6 } from 'node:net';
import { RoostError } from './errors.ts';

const defaultPort = 4646;

/** Reads `host`, `host:port` or a URL. Plain HTTP is for `roost dev` alone: on loopback, with a token that has no CA. */
export function parseServerAddress(text: string, usesTls: boolean): URL {
  const url = toUrl(text.trim(), usesTls ? 'https' : 'http');
  const isPlain = url.protocol === 'http:';
  if (isPlain && usesTls) {
    throw new RoostError('invalid', `Cannot join ${url.origin}: this cluster speaks only HTTPS.`, {
      hint: `Use https://${url.host}.`,
    });
  }
  if (!usesTls && !(isPlain && isLoopback(endpointOf(url).host))) {
    throw new RoostError('invalid', `Cannot join ${url.origin} with a token of "roost dev", which names no CA.`, {
      hint: 'That works only over http:// on the same host. For a cluster, start "roost server" and use its token.',
    });
  }
  return url;
}

export function endpointOf(server: URL): { readonly host: string; readonly port: number } {
  const port = Number(server.port) || (server.protocol === 'https:' ? 443 : 80);
  return { host: server.hostname.replace(/^\[|\]$/g, ''), port };
}

/** A form that `parseServerAddress` reads back, which `origin` is not for port 443. */
export function formatServerAddress(server: URL): string {
  return `${server.protocol}//${server.hostname}:${endpointOf(server).port}`;
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIPv4(host) && host.startsWith('127.'));
}

function toUrl(text: string, defaultScheme: string): URL {
  const pattern = /^(?:(https?):\/\/)?(\[[^\]]+\]|[^\s:/@?#\\]+)(?::([1-9]\d*))?\/?$/i;
  const [, scheme = defaultScheme, host, port = defaultPort] = pattern.exec(isIPv6(text) ? `[${text}]` : text) ?? [];
  const isToken = /^roost1\.([0-9a-f]{64})?\./.test(text);
  const written = `${scheme}://${host}:${port}`;
  if (host !== undefined && !isToken && URL.canParse(written)) return new URL(written);
  // A password or a join token given here by mistake must not reach the terminal or a log.
  const shown = isToken || text.includes('@') ? 'What was given as the server' : `"${text}"`;
  throw new RoostError('invalid', `${shown} is not a server's address.`, {
    hint: 'Give a host, a host and port, or a URL with no path, such as https://192.168.1.10:4646.',
  });
}
