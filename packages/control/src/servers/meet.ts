import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import tls from 'node:tls';
import { RoostError } from '@roost/shared/errors';
import { endpointOf } from '@roost/shared/server-address';
import { hashOf, matchesHash } from '../security/secrets.ts';
import { readAnswer, sendToPeer } from './peer-http.ts';
import { type Meeting, meetingSchema } from './peer-protocol.ts';

const proofHeader = 'x-roost-proof';
const deadlineMs = 3000;

type Side = 'caller' | 'answerer';

/** Asks a server whose CA is not known what it is. Each side proves the shared secret, and neither sends it. */
export async function meet(url: string, ownUrl: string, secret: string, stop: AbortSignal): Promise<Meeting> {
  const socket = tls.connect({ ...endpointOf(new URL(url)), rejectUnauthorized: false });
  socket.setTimeout(deadlineMs, () => socket.destroy(new Error('it did not answer in time')));
  try {
    await once(socket, 'secureConnect', { signal: stop });
    const headers = { [proofHeader]: proofOf(secret, 'caller', socket) };
    const answerersProof = proofOf(secret, 'answerer', socket);
    const call = { url, verb: 'meet', body: { url: ownUrl }, answer: meetingSchema };
    const response = await sendToPeer(call, { createConnection: () => socket, headers, signal: stop });
    // Whatever does not know the secret is not believed, even when it refuses.
    if (!hasProof(response.headers, answerersProof)) throw new Error('it does not have the same "encrypt" secret');
    return await readAnswer(response, meetingSchema);
  } finally {
    socket.destroy();
  }
}

/** Throws unless the caller knows the secret, and otherwise proves on the response that we do. */
export function exchangeProofs(request: IncomingMessage, response: ServerResponse, secret: string | undefined): void {
  if (!secret || !hasProof(request.headers, proofOf(secret, 'caller', request.socket))) {
    throw new RoostError('unauthenticated', 'This server does not have the same "encrypt" secret.');
  }
  response.setHeader(proofHeader, proofOf(secret, 'answerer', request.socket));
}

/** Bound to one TLS session, so that a host in the middle cannot pass it on. */
function proofOf(secret: string, side: Side, socket: Socket): string {
  if (!(socket instanceof tls.TLSSocket)) throw new RoostError('unsupported', 'Servers meet only over TLS.');
  const session = socket.exportKeyingMaterial(32, 'EXPORTER-roost-meet', Buffer.from(side));
  return createHmac('sha256', secret).update(session).digest('hex');
}

function hasProof(headers: IncomingHttpHeaders, expected: string): boolean {
  return matchesHash(String(headers[proofHeader]), hashOf(expected));
}
