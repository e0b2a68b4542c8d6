import { createHash, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { isIP } from 'node:net';
import tls from 'node:tls';
import { RoostError } from './errors.ts';
import { endpointOf } from './server-address.ts';

const deadlineMs = 10_000;

/** The CA signs only this cluster's servers, so any name will do: NAT and new addresses break nothing. */
export const anyServerName = { checkServerIdentity: (): undefined => undefined };

/**
 * Finds the CA with this fingerprint in the chain that a server presents. That proves nothing yet, since anyone can
 * present it, and so nothing is sent here. The next connection then verifies the server against it.
 */
export async function fetchCa(server: URL, fingerprint: string, signal: AbortSignal): Promise<string> {
  const { host, port } = endpointOf(server);
  const socket = tls.connect({ host, port, servername: isIP(host) ? undefined : host, rejectUnauthorized: false });
  socket.setTimeout(deadlineMs, () => socket.destroy(new Error('it did not answer in time')));
  try {
    await once(socket, 'secureConnect', { signal });
    const ca = chainOf(socket).find((der) => createHash('sha256').update(der).digest('hex') === fingerprint);
    if (ca) return new X509Certificate(ca).toString();
  } finally {
    socket.destroy();
  }
  throw new RoostError('forbidden', `The server at ${server.origin} does not have the CA that the join token names.`, {
    hint: "Check the address, and take the token from that server's data directory. Nothing was sent to it.",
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
