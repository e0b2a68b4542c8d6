import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type { EtcdClient } from '../etcd/client.ts';
import { Image } from '../etcd/image.ts';
import {
  chunkOperations,
  decodeEpoch,
  dropChunks,
  type Epoch,
  type EpochLeader,
  epochKey,
  inTransactions,
  longestNameBytes,
  nameOf,
  nameOfSlice,
  putEpoch,
  putsSlice,
  recordOperations,
  slicesPrefix,
} from '../etcd/layout.ts';
import { type Operation, prefixRange } from '../etcd/messages.ts';
import type { Replica } from '../etcd/replica.ts';
import { EtcdError, failureOf } from '../etcd/transport.ts';
import { Upkeep } from '../etcd/upkeep.ts';
import { storeFormat } from './format.ts';
import type { Commit, Entry, Outcome, Store } from './store.ts';
import { WriteQueue } from './write-queue.ts';

export interface EtcdStoreParts {
  readonly client: EtcdClient;
  /** This server, as the epoch will name it. */
  readonly leader: EpochLeader;
  readonly log: Logger;
  /** Spares `load` from reading everything. */
  readonly replica?: Replica;
}

/** Another server, or another store of this one, has claimed the epoch. */
export class DeposedError extends RoostError {
  constructor() {
    super('unavailable', 'this server is not the leader');
  }
}

/** A writer that is still busy can get between our read of the epoch and our write. */
const mostFenceAttempts = 100;
const replicaPatienceMs = 250;

/**
 * The store of a server that leads, for one term: `claim`, then use it as a `Store`. It also compacts etcd and
 * recovers from a full quota. `etcd/layout.ts` describes the keys.
 */
export class EtcdStore extends EventEmitter<{ deposed: [] }> implements Store {
  readonly #parts: EtcdStoreParts;
  readonly #closing = new AbortController();
  readonly #upkeep: Upkeep;
  readonly #queue = new WriteQueue({
    index: () => this.#epoch.index,
    append: (group) => this.#append(group),
    tidy: () => this.#tidy(),
  });
  /** What we last wrote to the epoch key, and at which revision. */
  #epoch: Epoch;
  #revision = 0;
  #unpacking: readonly Entry[] = [];
  #slicedNames = new Set<string>();

  constructor(parts: EtcdStoreParts) {
    super();
    this.#parts = parts;
    this.#upkeep = new Upkeep(parts.client, parts.log, this.#closing.signal);
    const leader = { id: parts.leader.id, url: parts.leader.url };
    this.#epoch = { format: storeFormat, index: 0, leader, claimId: randomUUID(), isUnpacking: false };
  }

  /** Makes this the writer. From then on no earlier writer can change anything. Call `load` next. */
  claim(): Promise<void> {
    return this.#queue.inTurn(() => {
      this.#queue.failure = 'the store is not loaded';
      return this.#withSpace(() => this.#fence('take'));
    });
  }

  /** Never takes the lead: if it is another's, emits `deposed` and throws `DeposedError`. */
  load(): Promise<Commit> {
    return this.#queue.load(() => this.#withSpace(() => this.#read()));
  }

  write(commit: Commit): Promise<Outcome> {
    return this.#queue.write(commit);
  }

  /** Replaces everything with another store's content, at that store's index, and verifies the copy. */
  async seed(commit: Commit): Promise<void> {
    const present = await this.load();
    if (present.index > commit.index) {
      const message = `etcd holds changes up to ${present.index}, which a copy up to ${commit.index} would undo.`;
      throw new RoostError('conflict', message);
    }
    const deletions = present.entries.map(({ table, key }) => ({ table, key }));
    await this.#queue.inTurn(async () => {
      const outcome = await this.#append({ index: commit.index, entries: [...deletions, ...commit.entries] });
      if (outcome.kind === 'committed') return this.#tidy();
      this.#queue.failure = outcome.reason;
    });
    const problem = this.#queue.failure ?? ((await this.verify(commit)) ? undefined : 'the copy differs');
    if (problem) throw new RoostError('unavailable', `Cannot copy the state into etcd: ${problem}.`);
  }

  /** Whether etcd, read afresh, holds exactly this. */
  async verify(expected: Commit): Promise<boolean> {
    const { commit } = await Image.read(this.#parts.client, { signal: this.#closing.signal });
    return commit.index === expected.index && isDeepStrictEqual(textsOf(commit), textsOf(expected));
  }

  async close(): Promise<void> {
    // Without a quorum, a load or a write would hold up the end of the term for seconds.
    const impatience = setTimeout(() => this.#closing.abort(new Error('the store is closed')), 1000);
    await this.#queue.close();
    clearTimeout(impatience);
    this.#closing.abort(new Error('the store is closed'));
  }

  async #withSpace<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      if (failureOf(error) !== 'no-space') throw error;
      await this.#upkeep.freeSpace();
      return work();
    }
  }

  /** Rewrites the epoch, so that no write still on its way can land, and drops the chunks of an unfinished change. */
  async #fence(aim: 'take' | 'keep'): Promise<void> {
    for (let attempt = 0; attempt < mostFenceAttempts; attempt++) {
      const [pair] = (await this.#parts.client.range({ key: epochKey }, { signal: this.#closing.signal })).pairs;
      const found = pair && decodeEpoch(pair.value);
      if (aim === 'keep' && found?.claimId !== this.#epoch.claimId) throw this.#depose();
      const progress = { index: found?.index ?? 0, isUnpacking: found?.isUnpacking ?? false };
      if (await this.#tryTransact(pair?.revision ?? 0, progress.isUnpacking ? [] : [dropChunks], progress)) return;
    }
    throw new EtcdError('unavailable', 'another server keeps writing to etcd');
  }

  async #read(): Promise<Commit> {
    await this.#fence('keep');
    const options = { signal: this.#closing.signal };
    const slices = await this.#parts.client.range(prefixRange(slicesPrefix), { ...options, isKeysOnly: true });
    this.#slicedNames = new Set(slices.pairs.map(({ key }) => nameOfSlice(key)));
    const image = (await this.#replicaImage()) ?? (await Image.read(this.#parts.client, options));
    if (image.epoch?.claimId !== this.#epoch.claimId) throw this.#depose();
    const { commit } = image;
    this.#unpacking = image.unpacking;
    await this.#unpack();
    return commit;
  }

  async #replicaImage(): Promise<Image | undefined> {
    const { replica } = this.#parts;
    if (!replica) return undefined;
    await Promise.allSettled([replica.reach(this.#revision, AbortSignal.timeout(replicaPatienceMs))]);
    const { image } = replica;
    return image.revision >= this.#revision && isDeepStrictEqual(image.epoch, this.#epoch) ? image : undefined;
  }

  async #append({ index, entries: all }: Commit): Promise<Outcome> {
    // A transaction may not name a key twice.
    const byName = new Map(all.map((entry) => [nameOf(entry), entry]));
    if ([...byName.keys()].some((name) => Buffer.byteLength(name) > longestNameBytes)) {
      return { kind: 'refused', reason: `a record's key is longer than ${longestNameBytes} bytes` };
    }
    const entries = [...byName.values()];
    const operations = recordOperations(entries, this.#slicedNames);
    // Replicas put no slices together: they get a large record from the chunks.
    const isLarge = inTransactions(operations).length > 1 || operations.some(putsSlice);
    const transactions = isLarge ? inTransactions(chunkOperations(entries)) : [operations];
    const last = transactions.pop() ?? [];
    let mayBeCommitted = false;
    try {
      for (const transaction of transactions) await this.#transact(transaction, {});
      mayBeCommitted = true;
      await this.#transact(last, { index, isUnpacking: isLarge });
    } catch (error) {
      // etcd can apply the very write that it answers with "no space".
      const isUnapplied = error instanceof DeposedError || failureOf(error) === 'unreachable';
      return { kind: mayBeCommitted && !isUnapplied ? 'unknown' : 'refused', reason: messageOf(error) };
    }
    if (isLarge) this.#unpacking = entries;
    return { kind: 'committed' };
  }

  async #tidy(): Promise<void> {
    await this.#unpack().catch((error) => {
      this.#queue.failure = messageOf(error);
    });
  }

  /** Copies a committed large change into the records' own keys. Doing so twice does no harm. */
  async #unpack(): Promise<void> {
    if (!this.#epoch.isUnpacking) return;
    const operations = recordOperations(this.#unpacking, this.#slicedNames);
    for (const { key } of operations.filter(putsSlice)) this.#slicedNames.add(nameOfSlice(key));
    const transactions = inTransactions(operations);
    const last = transactions.pop() ?? [];
    for (const transaction of transactions) await this.#transact(transaction, {});
    await this.#transact([...last, dropChunks], { isUnpacking: false });
    this.#unpacking = [];
  }

  async #transact(operations: readonly Operation[], progress: Partial<Epoch>): Promise<void> {
    if (!(await this.#tryTransact(this.#revision, operations, progress))) throw this.#depose();
  }

  async #tryTransact(revision: number, operations: readonly Operation[], progress: Partial<Epoch>): Promise<boolean> {
    const epoch = { ...this.#epoch, ...progress };
    const options = { signal: this.#closing.signal };
    const next = await this.#parts.client.txn({ key: epochKey, revision }, [...operations, putEpoch(epoch)], options);
    if (next === undefined) return false;
    [this.#epoch, this.#revision] = [epoch, next];
    this.#upkeep.noteRevision(next);
    return true;
  }

  #depose(): DeposedError {
    this.emit('deposed');
    return new DeposedError();
  }
}

function textsOf({ entries }: Commit): Map<string, string> {
  return new Map(entries.map((entry) => [nameOf(entry), JSON.stringify(entry.value)]));
}
