import assert from 'node:assert';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { Turns } from '../turns.ts';
import { connectionCapacity } from './capacity.ts';
import { Connections } from './connections.ts';
import { refuse } from './refuse.ts';

export interface Listener {
  readonly server: http.Server;
  readonly port: number;
  /** Shows this certificate to the connections that come from now on. */
  present(tls: KeyPair): void;
  /** Cuts every connection: a blocking query or a log stream would otherwise hold the server open. */
  close(): Promise<void>;
}

interface KeyPair {
  readonly key: string;
  readonly cert: string;
}

const greetingTimeoutMs = 30_000;
const requestTimeoutMs = 120_000;
export const maxHeadBytes = 16 * 1024;
const tlsHandshakeByte = 0x16;
/** Each takes milliseconds, and a whole fleet's in one go would keep out the pings of those that are in. */
const handshakesPerTurn = 8;

/** These limit the receiving of a request. An answer may take as long as it likes. */
const options: http.ServerOptions = {
  headersTimeout: greetingTimeoutMs,
  requestTimeout: requestTimeoutMs,
  maxHeaderSize: maxHeadBytes,
  // Longer than Go's 90 s, so that the client drops an idle connection first and never writes to a closed one.
  keepAliveTimeout: 95_000,
  // A host that loses power closes nothing, so the kernel has to notice.
  keepAlive: true,
  keepAliveInitialDelay: 60_000,
};

/** No client is asked for a certificate, and Node would otherwise parse and keep all of its built-in roots. */
const trustingNone = { ca: [] };

/** Serves HTTPS, or plain HTTP when there is no key. */
export async function listen(bind: string, port: number, tls: KeyPair | undefined, log: Logger): Promise<Listener> {
  const server = tls ? createSecureServer(tls) : http.createServer(options);
  const connections = new Connections(server, connectionCapacity(), log);
  explainBadRequests(server);
  try {
    await once(server.listen({ host: bind, port }), 'listening');
  } catch (error) {
    throw explainFailure(error, bind, port);
  }
  server.on('error', (error) => log.error({ reason: error.message }, 'Could not accept a connection'));
  const address = server.address();
  assert(address && typeof address === 'object', 'a TCP server has a port');
  const close = async (): Promise<void> => {
    const closed = once(server.close(), 'close');
    connections.destroyAll();
    await closed;
  };
  const present = ({ key, cert }: KeyPair): void => {
    assert(server instanceof https.Server, 'only a server with TLS has a certificate');
    server.setSecureContext({ key, cert, ...trustingNone });
  };
  return { server, port: address.port, present, close };
}

/** Looks at each connection's first byte before TLS does, since OpenSSL would hang up on plain HTTP without a word. */
function createSecureServer({ key, cert }: KeyPair): http.Server {
  const server = https.createServer({ ...options, key, cert, ...trustingNone, handshakeTimeout: greetingTimeoutMs });
  const handshakes = server.listeners('connection');
  // When there are too many, the newest is the likeliest to be still waiting once it is done.
  const turns = new Turns(handshakesPerTurn, 'newest');
  server.removeAllListeners('connection');
  server.on('connection', (socket: Socket) => {
    const hangUp = (): void => void socket.destroy();
    socket.on('error', hangUp).setTimeout(greetingTimeoutMs, hangUp);
    socket.once('data', (chunk) => {
      socket.setTimeout(0);
      if (chunk[0] !== tlsHandshakeByte) {
        refuse(socket, 400, 'This Roost server speaks HTTPS. Use https:// in its address, and trust its ca.pem.');
        return;
      }
      void awaitTurn(socket, chunk, turns).then(() => {
        if (!socket.destroyed) for (const handshake of handshakes) handshake.call(server, socket);
      });
    });
  });
  return server;
}

/** Leaves the socket paused with all that it has sent, or destroyed if its client has given up meanwhile. */
async function awaitTurn(socket: Socket, first: Buffer, turns: Turns): Promise<void> {
  const chunks = [first];
  const keep = (chunk: Buffer): void => {
    chunks.push(chunk);
    socket.pause();
  };
  const hangUp = (): void => void socket.destroy();
  socket.on('data', keep).on('end', hangUp);
  await turns.take();
  socket.off('data', keep).off('end', hangUp);
  if (!socket.destroyed) socket.pause().unshift(Buffer.concat(chunks));
}

const badRequests: ReadonlyMap<string | undefined, readonly [number, string]> = new Map([
  [
    'HPE_HEADER_OVERFLOW',
    [
      431,
      `The URL and headers are over the limit of ${maxHeadBytes / 1024} KiB. Shorten the query, or drop some headers.`,
    ],
  ],
  [
    'ERR_HTTP_REQUEST_TIMEOUT',
    [
      408,
      `The request came too slowly: the limit is ${greetingTimeoutMs / 1000} s for its headers, and ${requestTimeoutMs / 1000} s in all. Send it again over a faster link.`,
    ],
  ],
]);

/** Node's own answers to these have a status and no words. */
function explainBadRequests(server: http.Server): void {
  const answers = new WeakMap<object, http.ServerResponse>();
  server.on('request', ({ socket }, response) => response.socket && answers.set(socket, response));
  server.on('clientError', (error, socket) => {
    const code = systemCodeOf(error);
    // The parser fails again on each later chunk of a request that has been refused.
    if (socket.writableEnded && code?.startsWith('HPE_')) return;
    const answer = answers.get(socket);
    const isAnswering = answer?.headersSent && !answer.writableFinished;
    const isHttpFault = badRequests.has(code) || code?.startsWith('HPE_');
    if (!socket.writable || isAnswering || !isHttpFault) return void socket.destroy();
    const [status, reason] = badRequests.get(code) ?? [400, 'This is not a well-formed HTTP/1.1 request.'];
    refuse(socket, status, reason);
  });
}

function explainFailure(error: unknown, bind: string, port: number): RoostError {
  const fail = (code: 'conflict' | 'invalid', reason: string, hint: string): RoostError =>
    new RoostError(code, `Cannot listen on port ${port} of ${bind}: ${reason}.`, { hint, cause: error });
  switch (systemCodeOf(error)) {
    case 'EADDRINUSE':
      return fail(
        'conflict',
        'it is in use',
        'Another Roost or Nomad may be running. Stop it, or choose another port.',
      );
    case 'EADDRNOTAVAIL':
      return fail(
        'invalid',
        'this host does not have that address',
        'Give --bind an address that "ip address" lists, or 0.0.0.0. An address beyond a NAT goes in --advertise.',
      );
    case 'EACCES':
      return fail('invalid', 'this user may not', 'Choose a port above 1023.');
    case 'ERR_SOCKET_BAD_PORT':
      return fail('invalid', 'there is no such port', 'Choose a port from 1 to 65535.');
    default:
      return fail('invalid', messageOf(error), 'Check --bind and the port.');
  }
}
