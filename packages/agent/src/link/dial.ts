import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import tls from 'node:tls';
import { RoostError } from '@roost/shared/errors';
import { agentSocketPath, maxServerFrameBytes } from '@roost/shared/protocol';
import { WebSocket } from 'ws';
import { endpointOf } from './server-address.ts';

const dialDeadlineMs = 10_000;
const maxRefusalLength = 1000;

/** The CA signs only this cluster's servers, so any name will do: NAT and new addresses break nothing. */
const anyServerName = { checkServerIdentity: (): undefined => undefined };

/**
 * Finds the CA with this fingerprint in the chain that a server presents. That proves nothing yet, since anyone can
 * present it, and so nothing is sent here. `dial` then verifies the server against it.
 */
export async function fetchCa(server: URL, fingerprint: string, signal: AbortSignal): Promise<string> {
  const { host, port } = endpointOf(server);
  const socket = tls.connect({ host, port, servername: isIP(host) ? undefined : host, rejectUnauthorized: false });
  socket.setTimeout(dialDeadlineMs, () => socket.destroy(new Error('it did not answer in time')));
  try {
    await once(socket, 'secureConnect', { signal });
    const ca = chainOf(socket).find((der) => createHash('sha256').update(der).digest('hex') === fingerprint);
    if (ca) return new X509Certificate(ca).toString();
  } finally {
    socket.destroy();
  }
  throw new RoostError('forbidden', `The server at ${server.origin} does not have the CA that the join token names.`, {
    hint: "Check the address, and take the token from agent.token in that server's data directory. Nothing was sent to it.",
  });
}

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

function chainOf(socket: tls.TLSSocket): Buffer[] {
  const chain = new Set<tls.DetailedPeerCertificate>();
  // A root is its own issuer.
  for (let link = socket.getPeerCertificate(true); link?.raw && !chain.has(link); link = link.issuerCertificate) {
    chain.add(link);
  }
  return [...chain].map(({ raw }) => raw);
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
