import { randomUUID } from 'node:crypto';
import { RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type { ServerSet } from '../autopilot/server-set.ts';
import { Cluster } from '../cluster.ts';
import { Notifier } from '../events/notifier.ts';
import { Gateway } from '../gateway/gateway.ts';
import type { State } from '../state/state.ts';
import type { Store } from '../store/store.ts';
import { keepTime } from '../time/keep-time.ts';
import type { ServerClock } from '../time/server-clock.ts';
import { ensureKeyring } from '../variables/key-file.ts';
import type { Keyring } from '../variables/keyring.ts';
import type { Lead, Leader, Leadership, PeerAccess, ReplicaView } from './leadership.ts';
import type { Plan } from './settings.ts';

const nobody: Leader = { kind: 'nobody' };
/** For a change to arrive whole and be stored. A slower caller must not hold up a handover. */
export const lastChangesMs = 250;

/** A server's place in its cluster: what stays put while leaders and stores change, and so what the API is given. */
export class Seat implements Leadership {
  replica: ReplicaView | undefined;
  peers: PeerAccess | undefined;
  serverSet: ServerSet | undefined;
  readonly #plan: Plan;
  readonly #clock: ServerClock;
  readonly #log: Logger;
  readonly #listeners = new Set<() => void>();
  readonly #changesUnderWay = new Set<Promise<unknown>>();
  #leader = nobody;
  #vouchedUntilMs = Number.POSITIVE_INFINITY;
  #keyring: Keyring | undefined;
  #notifier: Notifier | undefined;

  constructor(plan: Plan, clock: ServerClock, log: Logger) {
    this.#plan = plan;
    this.#clock = clock;
    this.#log = log;
  }

  /** A leader that wakes from a hang may have been replaced, and must not answer from what it remembers. */
  get leader(): Leader {
    const isInDoubt = this.#leader.kind === 'self' && this.#clock.monotonicMs() > this.#vouchedUntilMs;
    return isInDoubt ? nobody : this.#leader;
  }

  /** After this moment, requests wait until the lead is vouched for again, or is another's. */
  vouchUntil(monotonicMs: number): void {
    this.#vouchedUntilMs = monotonicMs;
  }

  /** The freshest that this server has. */
  get state(): State | undefined {
    return this.#leader.kind === 'self' ? this.#leader.lead.cluster.state : this.replica?.world.state;
  }

  readonly servers: ServerSet = {
    list: () => required(this.serverSet).list(),
    forceLeave: (id) => required(this.serverSet).forceLeave(id),
    removePeer: (id) => required(this.serverSet).removePeer(id),
    transferLeadership: (id) => required(this.serverSet).transferLeadership(id),
  };

  readonly keyring: Keyring = {
    seal: (name, items) => required(this.#keyring).seal(name, items),
    sign: (text) => required(this.#keyring).sign(text),
    open: (variable) => this.#keyring?.open(variable),
  };

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Resolves when there is a leader, or the patience has run out. */
  async whenLed(patienceMs: number): Promise<void> {
    if (this.#leader.kind !== 'nobody') return;
    await new Promise<void>((resolve) => {
      const finish = (): void => {
        cancel();
        stopListening();
        resolve();
      };
      const cancel = this.#clock.after(patienceMs, finish);
      const stopListening = this.onChange(() => this.#leader.kind !== 'nobody' && finish());
    });
  }

  async loadKeyring(state: State): Promise<void> {
    this.#keyring = await ensureKeyring(this.#plan.dataDir, state);
  }

  async openCluster(store: Store): Promise<Cluster> {
    const servers: ServerSet['list'] = () => this.serverSet?.list() ?? [];
    const cluster = await Cluster.open({ store, clock: this.#clock, log: this.#log, newId: randomUUID, servers });
    keepTime(cluster, this.#clock, this.#log);
    return cluster;
  }

  /** Starts to take agents and requests. The keyring must be loaded. */
  lead(cluster: Cluster): void {
    const { pingIntervalMs, nodeDownAfterMs, isDev } = this.#plan;
    const parts = { cluster, clock: this.#clock, log: this.#log, keyring: this.keyring };
    const lead: Lead = { cluster, gateway: new Gateway({ ...parts, pingIntervalMs, nodeDownAfterMs, isDev }) };
    this.#notifier = new Notifier(parts);
    this.#set({ kind: 'self', lead });
  }

  /** A change that the leader has begun to read cannot go to the next one, so `resign` lets it finish. */
  seeThrough<Result>(change: Promise<Result>): Promise<Result> {
    this.#changesUnderWay.add(change);
    return change.finally(() => this.#changesUnderWay.delete(change));
  }

  /** New requests wait for the next leader from now on. Resolves once the writes under way have their answers. */
  async resign(): Promise<void> {
    const leader = this.#leader;
    if (leader.kind !== 'self') return;
    this.#set(nobody);
    leader.lead.gateway.close();
    this.#notifier?.close();
    await new Promise<void>((resolve) => {
      const cancel = this.#clock.after(lastChangesMs, resolve);
      void Promise.allSettled(this.#changesUnderWay).then(cancel).then(resolve);
    });
    await leader.lead.cluster.close();
  }

  follow(leader: Exclude<Leader, { kind: 'self' }>): void {
    if (this.#leader.kind !== 'self' && JSON.stringify(leader) !== JSON.stringify(this.#leader)) this.#set(leader);
  }

  #set(leader: Leader): void {
    this.#leader = leader;
    for (const listener of [...this.#listeners]) listener();
  }
}

function required<Part>(part: Part | undefined): Part {
  if (part) return part;
  throw new RoostError('unavailable', 'This server is still starting.', { hint: 'Try again.' });
}
