import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf, RoostError } from '@roost/shared/errors';
import * as v from 'valibot';
import { identityOf } from '../security/identity.ts';
import type { ClusterIdentity } from '../state/records.ts';
import { EmbeddedStore } from '../store/embedded-store.ts';
import { readClusterKeys } from './cluster-keys.ts';
import { Group } from './group.ts';
import type { Host } from './host.ts';
import { checkJoiner, type Welcome } from './join.ts';
import { prepareLocalEtcd } from './local-etcd.ts';
import { exchangeProofs } from './meet.ts';
import { type Membership, pathsOf } from './membership.ts';
import { type Moved, moveToEtcd, setOldStoreAside } from './move.ts';
import { answerPeer, readMessage, verbOf } from './peer-http.ts';
import { factsSchema, type Meeting, pingSchema, stampSchema } from './peer-protocol.ts';

/** For a server that has no keys yet. Each has a proof of its own. */
export const strangersVerbs = ['join', 'meet'] as const;
export const membersVerbs = ['ping', 'resign', 'announce', 'outlook', 'keys'] as const;

/** A server's dealings with other servers. A lone one loads this when the first of them calls. */
export class Company {
  readonly #host: Host;
  #group: Group | undefined;
  #moving: Promise<Group> | undefined;
  #isClosed = false;

  constructor(host: Host) {
    this.#host = host;
  }

  /** For a server that has joined, or been joined, before. */
  async resume(membership: Membership): Promise<void> {
    await this.#start({ membership, etcd: await prepareLocalEtcd(this.#host, membership.id, membership.settings) });
  }

  answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    return answerPeer(response, () => {
      const verb = verbOf(request);
      if (!v.is(v.picklist(strangersVerbs), verb)) return this.#answerMember(verb, request);
      return verb === 'meet' ? this.#meet(request, response) : this.#welcome(request);
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled([this.#moving]);
    await this.#group?.close();
  }

  async #answerMember(verb: string, request: IncomingMessage): Promise<object> {
    const { seat, plan } = this.#host;
    const group = this.#group;
    if (!group || !seat.peers?.isPeer(request.headers)) {
      throw new RoostError('forbidden', "Permission denied: this is only for the cluster's own servers.");
    }
    if (!v.is(v.picklist(membersVerbs), verb)) {
      throw new RoostError('unsupported', 'This server is too old to know that request.');
    }
    switch (verb) {
      case 'ping':
        return group.hear(await readMessage(request, pingSchema));
      case 'resign':
        group.hearResignation(await readMessage(request, stampSchema));
        return {};
      case 'announce':
        return group.hearAnnouncement(await readMessage(request, factsSchema));
      case 'outlook':
        return group.outlook;
      case 'keys':
        return readClusterKeys(plan.dataDir);
    }
  }

  async #meet(request: IncomingMessage, response: ServerResponse): Promise<Meeting> {
    const { plan } = this.#host;
    exchangeProofs(request, response, plan.join.secret);
    return { kind: 'member', token: (await readClusterKeys(plan.dataDir)).serverToken };
  }

  async #welcome(request: IncomingMessage): Promise<Welcome> {
    const { seat, plan } = this.#host;
    if (plan.isDev) throw new RoostError('unsupported', 'No server can join "roost dev".');
    if (!seat.state || this.#isClosed) throw new RoostError('unavailable', 'it cannot take in a server just now');
    const identity = identityOf(seat.state);
    checkJoiner(request, identity.tokenHashes);
    this.#moving ??= this.#group ? Promise.resolve(this.#group) : this.#move(identity);
    const group = await this.#moving;
    // The newcomer announces itself next, and should find the leader there.
    await seat.whenLed(5000);
    const { servers } = group.outlook;
    return { keys: await readClusterKeys(plan.dataDir), generation: identity.generation, servers };
  }

  async #move(identity: ClusterIdentity): Promise<Group> {
    const { plan, seat, log } = this.#host;
    const moved = await moveToEtcd(this.#host, identity).catch(async (cause) => {
      log.error({ reason: messageOf(cause) }, 'Cannot take a second server; staying on the embedded store');
      if (seat.leader.kind !== 'self')
        seat.lead(await seat.openCluster(new EmbeddedStore(pathsOf(plan.dataDir).store, log)));
      this.#moving = undefined;
      throw new RoostError(
        'unsupported',
        `The server ${plan.name} cannot take a second one. On its host: ${messageOf(cause)}`,
        {
          hint: cause instanceof RoostError ? cause.hint : undefined,
          cause,
        },
      );
    });
    return this.#start(moved);
  }

  async #start({ membership, etcd }: Moved): Promise<Group> {
    try {
      await setOldStoreAside(this.#host.plan.dataDir);
      this.#group = await Group.start(this.#host, membership, etcd);
      return this.#group;
    } catch (error) {
      etcd.client.close();
      await etcd.member.stop();
      throw error;
    }
  }
}
