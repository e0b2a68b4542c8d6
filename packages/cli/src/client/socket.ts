import { text } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { refusal, unreachable } from './failures.ts';
import type { Target } from './target.ts';

const handshakeTimeout = 30_000;

/** The socket is paused, so that no message passes before the caller listens. */
export function openSocket(target: Target, path: string, headers: Record<string, string>): Promise<WebSocket> {
  const socket = new WebSocket(new URL(path, target.url), { headers, ca: target.caCert, handshakeTimeout });
  return new Promise((resolve, reject) => {
    socket.on('error', (error) => reject(unreachable(target, error)));
    socket.once('unexpected-response', (_, response) => {
      text(response)
        .then((body) => reject(refusal(target, response.statusCode ?? 0, body)), reject)
        .finally(() => socket.terminate());
    });
    socket.once('open', () => {
      socket.pause();
      resolve(socket);
    });
  });
}
