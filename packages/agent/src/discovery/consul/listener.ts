import { once } from 'node:events';
import http from 'node:http';
import { parseDurationNs } from '@roost/shared/duration';
import { type ErrorCode, messageOf, RoostError } from '@roost/shared/errors';
import { inTurn } from '@roost/shared/in-turn';
import type { SocketAddress } from '@roost/shared/socket-address';
import type { Directory } from '../directory.ts';
import type { Listener } from '../dns/listener.ts';
import { routes } from './routes.ts';

/** Prometheus holds one for each service, in each of its jobs. */
const mostConnections = 2048;
const longestStallMs = 60_000;
const usualWaitMs = 5 * 60_000;
const longestWaitMs = 10 * 60_000;
/** Ignoring one of these would give another answer than the one asked for. */
const absentParameters = ['filter', 'ns', 'partition', 'peer', 'near', 'sameness-group'];
const statuses: Partial<Record<ErrorCode, number>> = { invalid: 400, unsupported: 501 };

/** Serves the read-only routes of Consul's catalog, over plain HTTP and to anyone who can connect. */
export async function listenAsConsul(at: SocketAddress, directory: Directory, nodeId: string): Promise<Listener> {
  const serve: http.RequestListener = (request, response) => {
    const hungUp = new AbortController();
    response.on('close', () => hungUp.abort()).setHeader('X-Content-Type-Options', 'nosniff');
    answer(request, directory, nodeId, hungUp.signal).then(
      ({ index, body }) => {
        const freshness = { 'X-Consul-Index': index, 'X-Consul-KnownLeader': 'true', 'X-Consul-LastContact': 0 };
        response.setTimeout(longestStallMs, () => response.destroy());
        response.writeHead(200, { 'Content-Type': 'application/json', ...freshness }).end(JSON.stringify(body));
      },
      (error: unknown) => {
        const status = (error instanceof RoostError && statuses[error.code]) || 503;
        response.writeHead(status, { 'Content-Type': 'text/plain; charset=utf-8' }).end(`${messageOf(error)}\n`);
      },
    );
  };
  const server = http.createServer(inTurn(serve));
  server.maxConnections = mostConnections;
  await once(server.listen(at.port, at.address), 'listening');
  // A connection that cannot be accepted concerns one client.
  server.on('error', () => {});
  return { close: () => server.close().closeAllConnections() };
}

async function answer(
  request: http.IncomingMessage,
  directory: Directory,
  nodeId: string,
  signal: AbortSignal,
): Promise<{ index: number; body: unknown }> {
  const { pathname, searchParams: query } = new URL(request.url ?? '/', 'http://agent');
  const [, path, rest] = /^\/v1\/(\w+\/\w+)(?:\/(.+))?$/.exec(pathname) ?? [];
  const route = routes.get(rest ? `${path}/*` : (path ?? ''));
  if (!route || !['GET', 'HEAD'].includes(request.method ?? '')) {
    const served = [...routes.keys()].map((each) => `/v1/${each}`).join(', ');
    throw new RoostError('unsupported', `This is Roost, which of Consul's API serves only GET on ${served}.`);
  }
  const absent = absentParameters.find((name) => query.get(name));
  if (absent) {
    throw new RoostError('invalid', `Roost's Consul routes have no "${absent}". Select by tag, node-meta or dc.`);
  }
  const seen = query.get('index') || '0';
  if (!/^\d+$/.test(seen)) throw new RoostError('invalid', 'The index must be a whole number.');
  const waitNs = parseDurationNs(query.get('wait') || '0');
  if (waitNs === undefined || waitNs < 0) throw new RoostError('invalid', 'The wait must be a duration, such as 30s.');

  // An index that is not ours, even a higher one, is from another run of the agent.
  const waitMs = Math.min(waitNs / 1e6 || usualWaitMs, longestWaitMs);
  await directory.until(() => directory.index !== Number(seen), waitMs, signal);
  const origin = `${request.socket.localAddress}:${request.socket.localPort}`;
  const call = { directory, nodeId, origin, subject: decodeSubject(rest ?? ''), query };
  // The first answer from the server raises the index, and a body must never be older than its index.
  for (;;) {
    const { index } = directory;
    const body = await route(call);
    if (index === directory.index) return { index, body };
  }
}

function decodeSubject(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch (cause) {
    throw new RoostError('invalid', 'The path has a % that is not followed by the code of a character.', { cause });
  }
}
