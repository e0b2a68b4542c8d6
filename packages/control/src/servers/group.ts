import { messageOf, RoostError } from '@roost/shared/errors';
import { readMachineId } from '@roost/shared/machine-id';
import { roostVersion } from '@roost/shared/version';
import { type ObservedServer, unobserved } from '../autopilot/observe.ts';
import type { ServerSet } from '../autopilot/server-set.ts';
import { EtcdClient } from '../etcd/client.ts';
import { Replica } from '../etcd/replica.ts';
import { noteIgnoredAutopilot } from './autopilot-seed.ts';
import { readClusterKeys } from './cluster-keys.ts';
import { Follower } from './follower.ts';
import type { GroupParts } from './group-parts.ts';
import type { Host } from './host.ts';
import { KeySync } from './key-sync.ts';
import type { LocalEtcd } from './local-etcd.ts';
import { type Membership, MembershipFile } from './membership.ts';
import { Pause } from './pause.ts';
import type { Facts, Outlook, Ping, Pong, Stamp } from './peer-protocol.ts';
import { Peers } from './peers.ts';
import { recoverQuorum } from './recover.ts';
import { ReplicaWorld } from './replica-world.ts';
import { overdueMs, Succession } from './succession.ts';
import type { Term } from './term.ts';

const announceIntervalMs = 2000;
const lonelyAfterMs = 15_000;

/** A server's life as one of several. */
export class Group implements ServerSet {
  readonly #parts: GroupParts;
  readonly #follower: Follower;
  readonly #succession: Succession;
  readonly #closing = new AbortController();

  /** Does not wait for a leader. */
  static async start(host: Host, membership: Membership, etcd: LocalEtcd): Promise<Group> {
    const { plan, url, clock, log } = host;
    const file = new MembershipFile(plan.dataDir, membership);
    await file.amend({ settings: etcd.settings });
    const clusterKeys = await readClusterKeys(plan.dataDir);
    const peers = new Peers(clusterKeys.ca, clusterKeys.etcdCa ?? '');
    if (plan.isRecovering) await recoverQuorum(host, file, etcd, peers);
    else if (membership.member && etcd.member.state === 'stopped') await etcd.member.start({ kind: 'existing' });

    const { name, datacenter, zone, upgradeVersion } = plan;
    const details = { version: roostVersion, upgradeVersion, machineId: await readMachineId() };
    const facts = { id: membership.id, name, url, datacenter, zone, ...details, etcdPeerUrl: etcd.member.peerUrl };
    const anyMember = new EtcdClient([], etcd.credentials);
    const replica = new Replica({ client: anyMember, clock, log });
    const keys = new KeySync(host, file, peers, clusterKeys);
    return new Group({ ...host, facts, file, etcd, anyMember, replica, peers, keys });
  }

  private constructor(parts: GroupParts) {
    const { seat, replica, peers, plan, log } = parts;
    this.#parts = parts;
    this.#follower = new Follower(parts);
    this.#succession = new Succession(parts, this.#follower);
    seat.peers = peers;
    seat.serverSet = this;
    const view = new ReplicaWorld(replica, () => this.#follower.silenceMs);
    view.once('reset', () => noteIgnoredAutopilot(plan.autopilot, view.world.state, log));
    view.on('reset', () => {
      seat.replica = view;
      if (seat.leader.kind === 'self') return;
      seat
        .loadKeyring(view.world.state)
        .catch((error) => log.warn({ reason: messageOf(error) }, 'Cannot read variables'));
    });
    void this.#seekLeader();
  }

  get outlook(): Outlook {
    const { term } = this.#succession;
    const isHeard = this.#parts.seat.leader.kind === 'other' && this.#follower.silenceMs < 2 * overdueMs;
    return {
      hasLeader: term !== undefined || isHeard,
      servers: term?.rollCall.contacts ?? this.#parts.file.current.servers,
    };
  }

  hear(ping: Ping): Pong {
    const pong = this.#follower.hear(ping);
    const leader = ping.servers.find(({ id }) => id === ping.from);
    this.#follower.aliveUrls = new Set([...(ping.aliveUrls ?? []), ...(leader ? [leader.url] : [])]);
    this.#succession.stepDown('another server leads');
    if (leader) this.#parts.seat.follow({ kind: 'other', id: leader.id, name: leader.name, url: leader.url });
    return pong;
  }

  hearResignation(stamp: Stamp): void {
    this.#follower.accept(stamp);
    this.#parts.seat.follow({ kind: 'nobody' });
    this.#succession.hurry();
  }

  async hearAnnouncement(facts: Facts): Promise<Outlook> {
    await this.#succession.term?.admit(facts).catch((error) => {
      this.#parts.log.warn({ url: facts.url, reason: messageOf(error) }, 'Cannot take in a server');
    });
    return this.outlook;
  }

  list(): readonly ObservedServer[] {
    const { term } = this.#succession;
    if (term) return term.rollCall.sightings.map(({ server }) => server);
    // Only the leader knows how healthy the others are.
    const { seat, file, facts, clock } = this.#parts;
    const leaderId = seat.leader.kind === 'other' ? seat.leader.id : undefined;
    const nowMs = clock.nowMs();
    return file.current.servers.map(({ etcdUrl, ...contact }) => {
      const unknown = { datacenter: '', zone: '', version: '', upgradeVersion: '' };
      const record = contact.id === facts.id ? facts : (seat.state?.table('servers').get(contact.id) ?? unknown);
      const role = { isVoter: etcdUrl !== undefined, isLeader: contact.id === leaderId, isRebooting: false };
      const health = {
        ...unobserved(nowMs),
        isSilent: contact.id !== facts.id && !this.#follower.aliveUrls.has(contact.url),
      };
      return { ...contact, ...record, ...role, health };
    });
  }

  async forceLeave(serverId: string): Promise<void> {
    await this.#term().steering.request('remove', serverId);
  }

  async removePeer(serverId: string): Promise<void> {
    await this.#term().steering.request('demote', serverId);
  }

  async transferLeadership(serverId: string): Promise<void> {
    await this.#term().steering.request('transfer-leadership', serverId);
  }

  async close(): Promise<void> {
    const { replica, anyMember, etcd, peers, keys } = this.#parts;
    this.#closing.abort();
    await this.#succession.close();
    await replica.close();
    // etcd stops sooner without open connections.
    anyMember.close();
    etcd.client.close();
    await this.#follower.close();
    peers.close();
    await keys.close();
  }

  #term(): Term {
    const { term } = this.#succession;
    if (term) return term;
    throw new RoostError('unavailable', 'This server no longer leads.', { hint: 'Try again.' });
  }

  /** A server that the leader does not ping is new, was removed, or has moved, and says so until it is pinged. */
  async #seekLeader(): Promise<void> {
    const { seat, clock, log, url } = this.#parts;
    const { signal } = this.#closing;
    const pause = new Pause(clock);
    for (let hasWarned = false; !signal.aborted; await pause.wait(announceIntervalMs, signal)) {
      const isLonely = !this.#succession.term && this.#follower.silenceMs > lonelyAfterMs;
      if (isLonely && !hasWarned) {
        log.warn({ url }, 'No leader is in touch. Check that most voters are up, and that they can reach this URL');
      }
      hasWarned = isLonely;
      const isOverdue = seat.leader.kind === 'other' && this.#follower.silenceMs > overdueMs;
      if (seat.leader.kind === 'nobody' || isOverdue) await this.#follower.announce();
    }
  }
}
