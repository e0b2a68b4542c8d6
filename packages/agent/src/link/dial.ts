import type { IncomingMessage } from 'node:http';
import { RoostError } from '@roost/shared/errors';
import { anyServerName } from '@roost/shared/pinned-ca';
import { agentSocketPath, maxServerFrameBytes } from '@roost/shared/protocol';
import { WebSocket } from 'ws';

const dialDeadlineMs = 10_000;
const maxRefusalLength = 1000;

/**
 * Opens the socket, paused. The bearer travels in the upgrade request, which Node sends only after the chain has been
 * verified. Rejects with a RoostError when the server is wrong or says no, and with any other when it may yet answer.
 */
export function dial(server: URL, caPem: string | undefined, bearer: string, signal: AbortSignal): Promise<WebSocket> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const socket = new WebSocket(new URL(agentSocketPath, server), {
      ca: caPem,
      rejectUnauthorized: true,
      // ws hands this to tls.connect, which wants undefined for success, whatever ws's types say.
      ...(anyServerName as object),
      headers: { Authorization: `Bearer ${bearer}` },
      handshakeTimeout: dialDeadlineMs,
      maxPayload: maxServerFrameBytes,
      perMessageDeflate: false,
    });
    const hangUp = (): void => socket.terminate();
    signal.addEventListener('abort', hangUp);
    socket.on('close', () => signal.removeEventListener('abort', hangUp));
    socket.on('error', (error) => reject(explainFailure(server, error)));
    socket.on('unexpected-response', (_, response) => void refusalIn(server, response).then(reject).finally(hangUp));
    socket.on('open', () => {
      socket.pause();
      resolve(socket);
    });
  });
}

function explainFailure(server: URL, error: NodeJS.ErrnoException): Error {
  const code = error.code ?? '';
  if (code === 'CERT_NOT_YET_VALID' || code === 'CERT_HAS_EXPIRED') {
    return new Error(`${error.message}; check the date on this host and on the server`, { cause: error });
  }
  if (!/CERT|SIGNATURE|INVALID_CA/.test(code)) return error;
  return new RoostError('forbidden', `The certificate of ${server.origin} is not signed by this cluster's CA.`, {
    hint: 'Check the address. To move this node to another cluster, stop its tasks and give it a new --data-dir.',
    cause: error,
  });
}

async function refusalIn(server: URL, response: IncomingMessage): Promise<Error> {
  const status = response.statusCode ?? 0;
  let body = '';
  response.setEncoding('utf8').on('data', (text: string) => {
    body += text;
    if (body.length > maxRefusalLength) response.destroy();
  });
  await new Promise((resolve) => response.on('error', resolve).on('close', resolve));
  const why =
    body
      .slice(0, maxRefusalLength)
      .replace(/\p{Cc}+/gu, ' ')
      .trim() || `HTTP ${status}`;
  if (status >= 500 || status === 408 || status === 429) return new Error(why);
  const message = `The server at ${server.origin} refused this agent: ${why}`;
  if (status !== 401) return new RoostError('forbidden', message);
  return new RoostError('unauthenticated', message, {
    hint: "Give --token the content of agent.token, in the server's data directory.",
  });
}
