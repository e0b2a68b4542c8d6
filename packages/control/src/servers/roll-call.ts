import { messageOf } from '@roost/shared/errors';
import { compareText } from '@roost/shared/text-order';
import { autopilotConfigIn } from '../autopilot/config.ts';
import { type Answer, type Health, observe, unobserved } from '../autopilot/observe.ts';
import type { Cluster } from '../cluster.ts';
import type { EtcdMember } from '../etcd/messages.ts';
import { isRebooting } from '../pools/voters.ts';
import { identityOf } from '../security/identity.ts';
import { isRecorded, recordServer, rotateToken } from './commands.ts';
import type { GroupParts } from './group-parts.ts';
import { type Contact, type Ping, type Pong, pongSchema, type Stamp } from './peer-protocol.ts';
import type { Sighting } from './repairs.ts';

const leastPingDeadlineMs = 1000;
const blameLastsMs = 300_000;

interface Watch {
  health: Health;
  pong?: Pong;
  isAwaited?: boolean;
  blame?: { readonly text: string; readonly untilMs: number };
}

/** The leader's pings, and what they have shown during its term. */
export class RollCall {
  /** The Raft term in which this server's member leads. */
  raftTerm: number;
  /** As this server's member last listed them. */
  members: readonly EtcdMember[];
  readonly #parts: GroupParts;
  readonly #cluster: Cluster;
  readonly #hearOwn: (ping: Ping) => Pong;
  readonly #watches = new Map<string, Watch>();

  constructor(
    parts: GroupParts,
    cluster: Cluster,
    start: { readonly raftTerm: number; readonly members: readonly EtcdMember[] },
    hearOwn: (ping: Ping) => Pong,
  ) {
    this.#parts = parts;
    this.#cluster = cluster;
    this.#hearOwn = hearOwn;
    this.raftTerm = start.raftTerm;
    this.members = start.members;
    cluster.once(
      'closed',
      parts.clock.onStep((stepMs) => this.#noteClockStep(stepMs)),
    );
  }

  /** One Raft term has one leading process, so its own clock orders its pings. */
  get stamp(): Stamp {
    const { generation } = identityOf(this.#cluster.state);
    return { generation, term: this.raftTerm, sequence: Math.round(this.#parts.clock.monotonicMs() * 1000) };
  }

  get sightings(): Sighting[] {
    const records = [...this.#cluster.state.table('servers').values()].sort((a, b) => compareText(a.id, b.id));
    return records.map(({ createIndex: _, modifyIndex: __, ...record }) => {
      const { health, pong } = this.#watchOf(record.id);
      const member = this.members.find(({ name, peerUrl }) =>
        name === '' ? peerUrl === pong?.facts.etcdPeerUrl : name === record.id,
      );
      const role = { isVoter: member?.isLearner === false, isLeader: record.id === this.#parts.facts.id };
      return {
        server: { ...record, ...role, isRebooting: isRebooting(this.#cluster.state, record), health },
        member,
        pong,
      };
    });
  }

  get contacts(): Contact[] {
    return this.sightings.map(({ server: { id, name, url, isVoter }, member }) => ({
      id,
      name,
      url,
      etcdUrl: (isVoter && member?.clientUrl) || undefined,
    }));
  }

  /** Keeps autopilot from choosing a server for a while. */
  blame(serverId: string, text: string): void {
    const watch = this.#watchOf(serverId);
    watch.blame = { text, untilMs: this.#parts.clock.monotonicMs() + blameLastsMs };
    watch.health = { ...watch.health, etcdProblem: text };
  }

  /** Pings each server that owes no answer, and waits for none, so that a slow one holds up no other. */
  pingAll(signal: AbortSignal): void {
    const { sightings, contacts: servers, stamp } = this;
    const { facts, keys } = this.#parts;
    for (const id of this.#watches.keys()) if (!servers.some((server) => server.id === id)) this.#watches.delete(id);
    const members = this.members.map(({ name, peerUrl }) => ({ name, peerUrl }));
    const aliveUrls = sightings.flatMap(({ server }) => (server.health.isSilent ? [] : [server.url]));
    const common = { from: facts.id, stamp, servers, aliveUrls, variablesKeyHash: keys.variablesKeyHash };
    for (const sighting of sightings) {
      const { server, member } = sighting;
      const order = member && { id: member.id, hasStarted: member.name !== '', members };
      void this.#ping(sighting, { ...common, to: server.id, member: order }, signal);
    }
  }

  async #ping({ server }: Sighting, ping: Ping, signal: AbortSignal): Promise<void> {
    const { peers, clock, replica, log } = this.#parts;
    const watch = this.#watchOf(server.id);
    if (watch.isAwaited) return;
    watch.isAwaited = true;
    const config = autopilotConfigIn(this.#cluster.state);
    const [sentAtMs, revision] = [clock.monotonicMs(), replica.revision];
    try {
      const call = { url: server.url, verb: 'ping', body: ping, answer: pongSchema };
      const deadlineMs = Math.max(leastPingDeadlineMs, 2 * config.lastContactThresholdMs);
      const pong = server.isLeader ? this.#hearOwn(ping) : await peers.call(call, deadlineMs);
      const answer: Answer = {
        kind: 'answer',
        tookMs: server.isLeader ? 0 : Math.round(clock.monotonicMs() - sentAtMs),
        index: pong.index,
        lag: Math.max(0, revision - pong.revision),
        isMemberDown: server.isVoter && pong.member?.state !== 'running',
        etcdProblem: pong.etcdProblem ?? (watch.blame && watch.blame.untilMs > sentAtMs ? watch.blame.text : undefined),
      };
      watch.pong = pong;
      watch.health = observe(watch.health, answer, config, clock.nowMs());
      if (!signal.aborted) this.#store(pong);
    } catch (error) {
      const isNews = !watch.health.isSilent && !signal.aborted;
      log[isNews ? 'warn' : 'debug']({ server: server.name, reason: messageOf(error) }, 'A server does not answer');
      watch.health = observe(watch.health, { kind: 'silence' }, config, clock.nowMs());
    } finally {
      watch.isAwaited = false;
    }
  }

  /** Neither a server's silence nor its health has lasted any longer because the clock was set. */
  #noteClockStep(stepMs: number): void {
    const moved = (atMs: number | undefined): number | undefined => atMs && atMs + stepMs;
    for (const watch of this.#watches.values()) {
      const { lastContactAtMs, healthySinceMs, memberDownSinceMs } = watch.health;
      watch.health = {
        ...watch.health,
        lastContactAtMs: lastContactAtMs + stepMs,
        healthySinceMs: moved(healthySinceMs),
        memberDownSinceMs: moved(memberDownSinceMs),
      };
    }
  }

  #store({ facts, rotations }: Pong): void {
    const { state } = this.#cluster;
    const isForgotten = !state.table('servers').has(facts.id);
    if (isForgotten || (isRecorded(state, facts) && rotations.length === 0)) return;
    const stored = this.#cluster.execute((transaction) => {
      recordServer(transaction, facts);
      for (const rotation of rotations) rotateToken(transaction, rotation);
    });
    stored.catch((error) => this.#parts.log.warn({ reason: messageOf(error) }, "Could not store a server's news"));
  }

  #watchOf(id: string): Watch {
    const watch = this.#watches.get(id) ?? { health: unobserved(this.#parts.clock.nowMs()) };
    this.#watches.set(id, watch);
    return watch;
  }
}
