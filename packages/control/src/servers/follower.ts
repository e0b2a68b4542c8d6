import { RoostError } from '@roost/shared/errors';
import type { GroupParts } from './group-parts.ts';
import { MemberKeeper } from './member-keeper.ts';
import { isOutdated } from './orders.ts';
import { type Contact, outlookSchema, type Ping, type Pong, type Stamp } from './peer-protocol.ts';
import { joinUrlsOf } from './settings.ts';

/** Takes the leader's pings, which the leader also sends to itself, and looks for the leader when they stop. */
export class Follower {
  /** The servers that answer: as the leader last said, or as this one found when it last announced itself. */
  aliveUrls = new Set<string>();
  readonly #parts: GroupParts;
  readonly #keeper: MemberKeeper;
  #latest: Stamp;
  #heardAtMs: number;
  #isClosed = false;

  constructor(parts: GroupParts) {
    const { generation, member, servers } = parts.file.current;
    this.#parts = parts;
    this.#keeper = new MemberKeeper(parts, parts.etcd.member, parts.file);
    this.#latest = { generation, term: member?.term ?? 0, sequence: 0 };
    this.#heardAtMs = parts.clock.monotonicMs();
    this.#useEndpointsOf(servers);
  }

  get silenceMs(): number {
    return this.#parts.clock.monotonicMs() - this.#heardAtMs;
  }

  /** The other servers, as last stored. */
  get others(): readonly Contact[] {
    const { servers, id } = this.#parts.file.current;
    return servers.filter((server) => server.id !== id);
  }

  /** Throws unless the stamp is the newest yet. */
  accept(stamp: Stamp): void {
    if (isOutdated(stamp, this.#latest)) throw new RoostError('conflict', 'This server has heard from a later leader.');
    this.#latest = stamp;
  }

  hear(ping: Ping): Pong {
    const { facts, replica, keys, clock } = this.#parts;
    if (ping.to !== facts.id) throw new RoostError('conflict', 'Another server has this address now.');
    if (this.#isClosed) throw new RoostError('unavailable', 'This server is stopping.');
    this.accept(ping.stamp);
    this.#heardAtMs = clock.monotonicMs();
    this.#useEndpointsOf(ping.servers);
    this.#keeper.obey(ping);
    keys.follow(ping);
    const unreachable = replica.isWatching ? undefined : "It cannot reach the voters' etcd client ports.";
    return {
      facts,
      revision: replica.revision,
      index: replica.index,
      member: this.#keeper.report(ping),
      etcdProblem: this.#keeper.problem ?? (ping.member ? undefined : unreachable),
      rotations: keys.rotations,
    };
  }

  /** Asks every server that it knows of, and those that they know of, to take it in. Only the leader does. */
  async announce(): Promise<void> {
    const { peers, facts, plan } = this.#parts;
    const call = { verb: 'announce', body: facts, answer: outlookSchema };
    const given = joinUrlsOf(plan);
    const asked = new Set([facts.url]);
    const ask = async (urls: readonly string[]): Promise<void> => {
      const fresh = [...new Set(urls)].filter((url) => !asked.has(url));
      for (const url of fresh) asked.add(url);
      await Promise.all(
        fresh.map(async (url) => {
          const [outlook] = await peers.callAll([{ url }], call);
          if (outlook) this.aliveUrls.add(url);
          else this.aliveUrls.delete(url);
          await ask(outlook?.servers.map((server) => server.url) ?? []);
        }),
      );
    };
    await ask([...this.others.map(({ url }) => url), ...given]);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#keeper.close();
  }

  #useEndpointsOf(servers: readonly Contact[]): void {
    const { anyMember, etcd, facts } = this.#parts;
    const own = servers.some(({ id, etcdUrl }) => id === facts.id && etcdUrl) ? etcd.client.endpoints : [];
    const others = servers.flatMap(({ id, etcdUrl }) => (etcdUrl && id !== facts.id ? [etcdUrl] : []));
    anyMember.setEndpoints([...own, ...others]);
  }
}
