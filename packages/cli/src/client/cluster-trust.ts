import { X509Certificate } from 'node:crypto';
import https from 'node:https';
import type { Duplex } from 'node:stream';
import { checkServerIdentity, connect, type TLSSocket } from 'node:tls';

const agents = new Map<string, https.Agent | undefined>();

/**
 * The options of a request that trusts only `caCert`, or the system's CAs if there is none. Node parses all of its
 * built-in roots before it takes any other, which is a third of a call's time. A CA that Roost made has no constraints
 * or intermediates and signs only servers, so its certificates are checked here. Any other is left to OpenSSL.
 */
export function trusting(caCert: string | undefined): https.RequestOptions {
  if (caCert === undefined) return {};
  if (!agents.has(caCert)) agents.set(caCert, agentFor(caCert));
  const agent = agents.get(caCert);
  return agent ? { agent } : { ca: caCert };
}

function agentFor(caCert: string): https.Agent | undefined {
  if (caCert.split('-----BEGIN').length !== 2) return undefined;
  try {
    const ca = new X509Certificate(caCert);
    return ca.ca && /^CN=Roost CA [\da-f]+$/.test(ca.subject) ? new ClusterAgent(ca) : undefined;
  } catch {
    return undefined;
  }
}

class ClusterAgent extends https.Agent {
  readonly #ca: X509Certificate;

  constructor(ca: X509Certificate) {
    super({ keepAlive: true, timeout: 5000 });
    this.#ca = ca;
  }

  override createConnection({ host, port, servername, timeout }: https.RequestOptions): Duplex {
    const place = { host: host ?? undefined, port: Number(port), servername };
    const socket = connect({ ...place, timeout, ca: [], rejectUnauthorized: false }).setNoDelay();
    // Node makes its own check at this same point, before any of the request is sent.
    return socket.prependOnceListener('secureConnect', () => {
      const fault = faultOf(socket, this.#ca, host ?? '');
      if (fault) socket.destroy(fault);
    });
  }
}

/** The handshake has proved that the server holds the key of this certificate. */
function faultOf(socket: TLSSocket, ca: X509Certificate, host: string): Error | undefined {
  const certificate = socket.getPeerX509Certificate();
  if (!certificate?.checkIssued(ca) || !certificate.verify(ca.publicKey))
    return Object.assign(new Error('its certificate is from another CA'), { code: 'CERT_UNTRUSTED' });
  const isCurrent = ({ validFrom, validTo }: X509Certificate): boolean =>
    Date.parse(validFrom) <= Date.now() && Date.now() <= Date.parse(validTo);
  if (!isCurrent(certificate) || !isCurrent(ca))
    return Object.assign(new Error("its certificate has expired, by this host's clock"), { code: 'CERT_HAS_EXPIRED' });
  return checkServerIdentity(host, certificate.toLegacyObject());
}
