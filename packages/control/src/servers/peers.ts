import { createHmac, X509Certificate } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import https from 'node:https';
import { anyServerName } from '@roost/shared/pinned-ca';
import { hashOf, matchesHash } from '../security/secrets.ts';
import type { PeerAccess } from './leadership.ts';
import { callPeer, type PeerCall } from './peer-http.ts';
import { type Contact, outlookSchema } from './peer-protocol.ts';

const secretHeader = 'x-roost-peer';

/** The connections to the cluster's other servers. */
export class Peers implements PeerAccess {
  readonly tls: PeerAccess['tls'];
  readonly headers: PeerAccess['headers'];
  readonly #secretHash: string;
  readonly #agent: https.Agent;

  /** Both are the text of a CA's key file. Only servers have etcd's, so what follows from it proves a server. */
  constructor(ca: string, etcdCa: string) {
    const secret = createHmac('sha256', etcdCa.replace(/\s/g, '')).update('roost peer').digest('hex');
    this.tls = { ca: new X509Certificate(ca).toString(), ...anyServerName };
    this.headers = { [secretHeader]: secret };
    this.#secretHash = hashOf(secret);
    this.#agent = new https.Agent({ ...this.tls, keepAlive: true });
  }

  isPeer(headers: IncomingHttpHeaders): boolean {
    const secret = headers[secretHeader];
    return typeof secret === 'string' && matchesHash(secret, this.#secretHash);
  }

  call<Answer>(call: PeerCall<Answer>, deadlineMs: number): Promise<Answer> {
    return callPeer(call, { agent: this.#agent, headers: this.headers, signal: AbortSignal.timeout(deadlineMs) });
  }

  /** Gives the answers of those that answer. */
  async callAll<Answer>(
    servers: readonly { readonly url: string }[],
    call: Omit<PeerCall<Answer>, 'url'>,
    deadlineMs = 1000,
  ): Promise<Answer[]> {
    const calls = await Promise.allSettled(servers.map(({ url }) => this.call({ ...call, url }, deadlineMs)));
    return calls.flatMap((settled) => (settled.status === 'fulfilled' ? [settled.value] : []));
  }

  /** Whether any of them leads, or has just heard from one that does. */
  async knowOfLeader(servers: readonly Contact[]): Promise<boolean> {
    const outlooks = await this.callAll(servers, { verb: 'outlook', body: {}, answer: outlookSchema });
    return outlooks.some(({ hasLeader }) => hasLeader);
  }

  close(): void {
    this.#agent.destroy();
  }
}
