import { RoostError } from '@roost/shared/errors';
import type { Cluster } from '../cluster.ts';
import type { EtcdMember } from '../etcd/messages.ts';
import { EtcdStore } from '../store/etcd-store.ts';
import { raiseGeneration, recordServer } from './commands.ts';
import type { GroupParts } from './group-parts.ts';
import { Pause } from './pause.ts';
import type { Facts, Ping, Pong } from './peer-protocol.ts';
import { RollCall } from './roll-call.ts';
import { Steering } from './steering.ts';

export const pingIntervalMs = 500;

export interface TermParts extends GroupParts {
  hearOwn(ping: Ping): Pong;
  /** A write was fenced off. */
  onDeposed(): void;
  handOver(successor: EtcdMember): Promise<void>;
}

/** One spell as the leader. */
export class Term {
  readonly rollCall: RollCall;
  readonly steering: Steering;
  readonly #parts: TermParts;
  readonly #cluster: Cluster;
  readonly #ending = new AbortController();
  readonly #betweenPings: Pause;

  /** Claims the store, catches up with it, and only then opens the lead. */
  static async open(parts: TermParts, raftTerm: number): Promise<Term> {
    const { etcd, facts, replica, seat, file, keys, log } = parts;
    const store = new EtcdStore({ client: etcd.client, leader: facts, log, replica });
    let cluster: Cluster | undefined;
    try {
      await store.claim();
      cluster = await seat.openCluster(store);
      await seat.loadKeyring(cluster.state);
      await keys.reread();
      await cluster.execute((transaction) => {
        recordServer(transaction, facts);
        raiseGeneration(transaction, file.current.generation);
      });
      const members = await etcd.client.members();
      store.on('deposed', parts.onDeposed);
      return new Term(parts, cluster, new RollCall(parts, cluster, { raftTerm, members }, parts.hearOwn));
    } catch (error) {
      await (cluster ?? store).close();
      throw error;
    }
  }

  private constructor(parts: TermParts, cluster: Cluster, rollCall: RollCall) {
    const { signal } = this.#ending;
    const onChange = (): void => this.#betweenPings.cutShort();
    this.#parts = parts;
    this.#cluster = cluster;
    this.#betweenPings = new Pause(parts.clock);
    this.rollCall = rollCall;
    this.steering = new Steering({ ...parts, cluster, rollCall, signal, onChange });
  }

  begin(): void {
    const { seat, clock } = this.#parts;
    const { signal } = this.#ending;
    const repeat = async (pause: Pause, work: () => unknown): Promise<void> => {
      while (!signal.aborted) {
        await work();
        await pause.wait(pingIntervalMs, signal);
      }
    };
    seat.lead(this.#cluster);
    void repeat(this.#betweenPings, () => this.rollCall.pingAll(signal));
    void repeat(new Pause(clock), () => this.steering.round());
  }

  /** Takes in a server that is new, was removed, or has moved. */
  async admit(facts: Facts): Promise<void> {
    const clash = this.rollCall.sightings.find(
      ({ server }) => !server.health.isSilent && (server.id === facts.id) !== (server.url === facts.url),
    );
    if (clash) {
      const what = clash.server.id === facts.id ? 'a copy of the data directory' : 'the address';
      throw new RoostError('conflict', `${facts.name} has ${what} of ${clash.server.name}, which still answers.`);
    }
    const isNew = !this.#cluster.state.table('servers').has(facts.id);
    await this.#cluster.execute((transaction) => recordServer(transaction, facts));
    if (isNew) this.#parts.log.info({ server: facts.name, url: facts.url }, 'A server has joined, as a standby');
    this.#betweenPings.cutShort();
  }

  /** Takes effect at once, and resolves when the writes under way have their answers. */
  end(): Promise<void> {
    this.#ending.abort(new RoostError('unavailable', 'This server no longer leads.', { hint: 'Try again.' }));
    return this.#parts.seat.resign();
  }
}
