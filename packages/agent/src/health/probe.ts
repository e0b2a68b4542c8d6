import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import type { Check } from '@roost/shared/service';

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

type NetworkCheck = Exclude<Check, { type: 'script' }>;

/** A failure that Consul calls a warning: a script's exit code 1, or the status 429. */
export class CheckWarning extends Error {}

/** Resolves if the check passes, and otherwise rejects with why not. */
export type Probe = (check: NetworkCheck, endpoint: Endpoint, signal: AbortSignal) => Promise<void>;

export async function probe(check: NetworkCheck, endpoint: Endpoint, signal: AbortSignal): Promise<void> {
  if (check.type === 'tcp') return probeTcp(endpoint, signal);
  if (check.type === 'http') return probeHttp(check, endpoint, signal);
  return (await import('./probe-grpc.ts')).probeGrpc(check, endpoint, signal);
}

async function probeTcp(endpoint: Endpoint, signal: AbortSignal): Promise<void> {
  const socket = net.connect(endpoint);
  try {
    await once(socket, 'connect', { signal });
  } finally {
    socket.destroy();
  }
}

/** A redirect is not followed, since it could lead anywhere. The body is never read: it may hold secrets. */
function probeHttp(check: Extract<Check, { type: 'http' }>, endpoint: Endpoint, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const method = check.method || 'GET';
    const path = (check.path.startsWith('/') ? check.path : `/${check.path}`).replace(/[^!-~]+/g, encodeURIComponent);
    const tls = { rejectUnauthorized: !check.tlsSkipVerify, servername: check.tlsServerName || undefined };
    const client = check.protocol === 'https' ? https : http;
    const headers = Object.fromEntries(
      check.headers.map(({ name, values }) => [name, /^host$/i.test(name) ? values[0] : [...values]]),
    );
    const request = client.request({ ...endpoint, ...tls, method, path, headers, signal, agent: false });
    request.on('error', reject);
    request.on('response', ({ statusCode = 0 }) => {
      const answer = `${method} ${path.split('?', 1)[0]} answered ${statusCode}`;
      if (statusCode >= 200 && statusCode < (check.acceptsRedirects === false ? 300 : 400)) resolve();
      else reject(statusCode === 429 ? new CheckWarning(answer) : new Error(answer));
      request.destroy();
    });
    if (check.body) request.setHeader('Content-Length', Buffer.byteLength(check.body));
    request.end(check.body);
  });
}
