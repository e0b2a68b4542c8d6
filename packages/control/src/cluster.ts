import { EventEmitter } from 'node:events';
import type { Clock } from '@roost/shared/clock';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { Batches } from './batches.ts';
import type { Context, Wake } from './rollout/decision.ts';
import type { Applied } from './state/changes.ts';
import type { State } from './state/state.ts';
import type { Commit, Obstacle, Outcome, Store } from './store/store.ts';
import { Transaction } from './transaction.ts';
import { Turns } from './turns.ts';
import { World } from './world.ts';

export interface ClusterParts {
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Logger;
  newId(): string;
  readonly servers?: Context['servers'];
}

interface ClusterEvents {
  /** A transaction is durable. The state may already be further on. */
  commit: [index: number, changes: readonly Applied[]];
  /** A write failed and the state was loaded again, so whatever was said since the last commit must be said again. */
  reset: [];
  closed: [];
}

const reloadDelayMs = 1000;
const readsPerTurn = 8;

/** A change was turned away untried, since the disk takes none. The cluster emits `reset` once it does again. */
export class ReadOnlyError extends RoostError {
  constructor({ reason, fix = defaultHint }: Obstacle) {
    super('unavailable', `The server cannot take changes now: ${reason}.`, { hint: fix });
  }
}

const defaultHint = "Look at the server's log and its disk, then try again.";

/**
 * The one writer. A transaction changes the state in memory at once, so that the next builds on it while the disk
 * catches up. Nothing leaves the server before it is durable: `execute` and `read` both wait for that.
 */
export class Cluster extends EventEmitter<ClusterEvents> {
  /** For what many agents say at once. */
  readonly batches: Batches;
  /** For what each of them must be told. One change may concern all, which in one go would stall and swell the server. */
  readonly turns = new Turns(readsPerTurn);
  readonly #parts: ClusterParts;
  readonly #alarms = new Map<string, { readonly atMs: number; cancel(): void }>();
  #world = new World();
  #leadingSinceMs = 0;
  #durable: Promise<Outcome> = Promise.resolve({ kind: 'committed' });
  /** Why nothing can be written now. */
  #outage: string | undefined = 'it is starting';
  /** Why only reads, and commands that change nothing, are served. */
  #obstacle: Obstacle | undefined;
  #cancelReload: (() => void) | undefined;
  /** The next try to load a local store again, which is quick enough for reads to wait for. */
  #reloading: Promise<void> | undefined;
  #lastFailure: string | undefined;
  #isClosed = false;

  static async open(parts: ClusterParts): Promise<Cluster> {
    const cluster = new Cluster(parts);
    await cluster.#load();
    return cluster;
  }

  private constructor(parts: ClusterParts) {
    super();
    this.#parts = parts;
    this.batches = new Batches(parts.clock, (command) => this.execute(command));
  }

  /** May be ahead of the disk. What is to leave the server goes through `read`. */
  get state(): State {
    return this.#world.state;
  }

  /** Runs a command and all the scheduling that follows from it as one transaction. A throw changes nothing. */
  async execute<Result>(command: (transaction: Transaction) => Result): Promise<Result> {
    const transaction = this.#begin();
    let result: Result;
    try {
      result = command(transaction);
      transaction.settle();
      if (this.#obstacle && transaction.changes().length > 0) throw new ReadOnlyError(this.#obstacle);
    } catch (error) {
      transaction.rollBack();
      throw error;
    }
    for (const wake of this.#world.takeWakes()) this.#setAlarm(wake);
    const changes = transaction.changes();
    if (changes.length > 0) this.#commit(transaction.index, changes);
    await this.#whenDurable();
    return result;
  }

  /** Stores records just as they are given, as one transaction, and then starts over from what is stored. */
  async replace(plan: (state: State) => Commit): Promise<void> {
    if (this.#obstacle) throw new ReadOnlyError(this.#obstacle);
    const commit = plan(this.#begin().state);
    this.#halt('it is restoring a snapshot');
    this.#durable = this.#parts.store.write({ ...commit, afterIndex: this.state.index });
    try {
      await this.#whenDurable();
      await this.#load();
    } catch (error) {
      this.#recover({ reason: messageOf(error) }, 0);
      throw error;
    }
  }

  /** Runs a command and takes it back. */
  preview<Result>(
    command: (transaction: Transaction) => Result,
    terms?: Pick<Context, 'startsNoUpdates'>,
  ): Promise<Result> {
    return this.read(() => this.#begin(terms).preview(command));
  }

  /** Looks at the state now, and answers once what it saw is durable. Answers come in the order of the calls. */
  async read<Result>(query: (world: World) => Result): Promise<Result> {
    let result = query(this.#world);
    try {
      await this.#whenDurable();
    } catch (error) {
      if (!this.#reloading) throw error;
      await this.#reloading;
      result = query(this.#world);
      await this.#whenDurable();
    }
    return result;
  }

  /** The wall clock has been set, which must neither use up nor prolong the grace that a new leader gives. */
  noteClockStep(stepMs: number): void {
    this.#leadingSinceMs += stepMs;
  }

  async close(): Promise<void> {
    this.batches.flush();
    this.#isClosed = true;
    this.#cancelReload?.();
    this.#halt('it is shutting down');
    await this.#parts.store.close();
    this.emit('closed');
  }

  #begin(terms?: Partial<Context>): Transaction {
    if (this.#outage) throw unavailable(`The server cannot take changes now: ${this.#outage}.`);
    const { clock, newId, servers } = this.#parts;
    return new Transaction(this.#world, {
      nowMs: clock.nowMs(),
      leadingSinceMs: this.#leadingSinceMs,
      newId,
      servers,
      ...terms,
    });
  }

  #commit(index: number, changes: readonly Applied[]): void {
    this.state.index = index;
    const entries = changes.map(({ table, key, value }) => ({ table, key, value }));
    this.#durable = this.#parts.store.write({ index, entries }).then((outcome) => {
      if (outcome.kind === 'committed') {
        this.#lastFailure = undefined;
        this.emit('commit', index, changes);
      } else if (!this.#outage) this.#recover(outcome, 0);
      return outcome;
    });
  }

  async #whenDurable(): Promise<void> {
    const outcome = await this.#durable;
    if (outcome.kind === 'refused')
      throw unavailable(`The server could not store its state: ${outcome.reason}.`, outcome.fix);
    if (outcome.kind === 'unknown') {
      throw unavailable(`The server cannot tell whether the latest change was stored: ${outcome.reason}.`, outcome.fix);
    }
  }

  #recover({ reason, fix }: Obstacle, delayMs: number): void {
    if (this.#isClosed) return;
    const { log, store, clock } = this.#parts;
    if (reason !== this.#lastFailure) log.error({ reason, hint: fix }, 'The store failed; loading the state again');
    this.#lastFailure = reason;
    this.#halt(reason);
    if (store.findObstacle && delayMs === 0) this.#reloading = this.#reload();
    else this.#cancelReload = clock.after(delayMs, () => void this.#reload());
  }

  async #reload(): Promise<void> {
    await this.#load(true).catch((error) => this.#recover({ reason: messageOf(error) }, reloadDelayMs));
    this.#reloading = undefined;
  }

  /** Nothing tells a process that a disk has room again. */
  #awaitRoom(): void {
    const { clock, store, log } = this.#parts;
    this.#cancelReload = clock.after(reloadDelayMs, async () => {
      this.#obstacle = await store.findObstacle?.();
      if (this.#isClosed) return;
      if (this.#obstacle) return this.#awaitRoom();
      log.info('The disk takes changes again');
      this.#lastFailure = undefined;
      this.#resume(0);
    });
  }

  #halt(reason: string): void {
    this.#outage = reason;
    for (const alarm of this.#alarms.values()) alarm.cancel();
    this.#alarms.clear();
  }

  async #load(hasFailed = false): Promise<void> {
    const { store } = this.#parts;
    const world = World.from(await store.load());
    const obstacle = hasFailed ? await store.findObstacle?.() : undefined;
    if (this.#isClosed) return;
    // After a failure, work that is due at once would only fail again at once.
    const delayMs = this.#leadingSinceMs === 0 ? 0 : reloadDelayMs;
    this.#world = world;
    this.#durable = Promise.resolve({ kind: 'committed' });
    this.#outage = undefined;
    this.#obstacle = obstacle;
    if (obstacle) this.#awaitRoom();
    this.#resume(delayMs);
  }

  #resume(delayMs: number): void {
    this.#leadingSinceMs = this.#parts.clock.nowMs();
    for (const jobKey of this.#world.subjects()) {
      this.#setAlarm({ jobKey, scope: 'all', atMs: this.#leadingSinceMs + delayMs });
    }
    this.emit('reset');
  }

  /** Keeps the earliest alarm for each subject. Reconciling then asks again for any later one. */
  #setAlarm({ jobKey, scope, atMs }: Wake): void {
    if (this.#obstacle) return;
    const name = `${scope}/${jobKey}`;
    const current = this.#alarms.get(name);
    if (current && current.atMs <= atMs) return;
    current?.cancel();
    const { clock, log } = this.#parts;
    const cancel = clock.after(atMs - clock.nowMs(), () => {
      this.#alarms.delete(name);
      this.execute(({ world }) => world.revisit(jobKey, scope)).catch((error) =>
        log.error({ job: jobKey, reason: messageOf(error) }, 'Could not reconcile a job'),
      );
    });
    this.#alarms.set(name, { atMs, cancel });
  }
}

function unavailable(message: string, hint = defaultHint): RoostError {
  return new RoostError('unavailable', message, { hint });
}
