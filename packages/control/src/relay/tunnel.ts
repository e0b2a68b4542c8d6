import type { IncomingMessage } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Clock } from '@roost/shared/clock';
import { refuse } from '../listener/refuse.ts';
import type { Leadership } from '../servers/leadership.ts';
import type { OtherLeader } from './forwarder.ts';
import { notLeaderStatus, relayedHeaders } from './handshake.ts';

interface Caller {
  readonly request: IncomingMessage;
  readonly socket: Duplex;
  readonly head: Buffer;
}

/** Joins an agent's or an exec's socket to the leader until that changes. False when the caller has been told nothing yet. */
export function tunnel(
  { leadership, clock }: { readonly leadership: Leadership; readonly clock: Clock },
  leader: OtherLeader,
  caller: Caller,
  patienceMs: number,
): Promise<boolean> {
  const { request, socket } = caller;
  const upstream = https.request(leader.url, {
    ...leadership.peers?.tls,
    agent: false,
    path: request.url,
    headers: { ...relayedHeaders(request), connection: 'Upgrade', upgrade: request.headers.upgrade },
  });
  const drop = (): void => void upstream.destroy();
  const cancelDrop = clock.after(patienceMs, drop);
  const stopListening = leadership.onChange(drop);
  return new Promise<boolean>((resolve) => {
    upstream.once('upgrade', (response, far, farHead) => {
      const stopWatching = leadership.onChange(() => socket.destroy());
      socket.once('close', stopWatching);
      splice(caller, response, far, farHead);
      resolve(true);
    });
    upstream.once('response', (response) => {
      if (response.statusCode === notLeaderStatus) return drop();
      const passOn = (reason: string): boolean => {
        refuse(socket, response.statusCode ?? 502, reason.trim());
        return true;
      };
      resolve(text(response).then(passOn, () => false));
    });
    // Whatever the error, 'close' follows.
    upstream.on('error', () => {});
    upstream.once('close', () => resolve(false));
    upstream.end();
  }).finally(() => {
    cancelDrop();
    stopListening();
  });
}

function splice({ socket, head }: Caller, response: IncomingMessage, far: Socket, farHead: Buffer): void {
  const headers = Object.entries(response.headers).map(([name, value]) => `${name}: ${value}\r\n`);
  socket.write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join('')}\r\n`);
  socket.write(farHead);
  far.setNoDelay().write(head);
  // Two pipelines over the same sockets add more listeners than Node expects.
  for (const each of [socket, far]) each.setMaxListeners(20);
  // Once the leader has said its last, or the agent has gone, neither socket is of any use.
  pipeline(far, socket, () => socket.destroy());
  pipeline(socket, far, () => far.destroy());
}
