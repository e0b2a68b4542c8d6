import { EventEmitter, once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { backoffMs, type Clock, sleep } from '@roost/shared/clock';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type { Commit } from '../store/store.ts';
import type { EtcdClient } from './client.ts';
import { Image } from './image.ts';
import { decodeEpoch, type EpochLeader, epochKey, everything } from './layout.ts';
import type { KeyEvent } from './messages.ts';
import { EtcdError, failureOf } from './transport.ts';

export interface ReplicaParts {
  /** Knows every voter's endpoint. */
  readonly client: EtcdClient;
  readonly clock: Clock;
  readonly log: Logger;
}

interface ReplicaEvents {
  /** Everything was read afresh, the first time too. The index may have gone back. */
  reset: [];
  /** One or more whole transactions. The index may rise by more than one. */
  commit: [commit: Commit];
  /** The store was claimed, perhaps by the same server again. */
  leader: [leader: EpochLeader | undefined];
  /** The revision has moved. Comes after the other events. */
  advance: [];
  /** The state is damaged or of a newer format. The replica keeps what it has, and goes on trying. */
  unreadable: [error: RoostError];
}

const probeIntervalMs = 1500;
const probeTimeoutMs = 1500;
/** Retries stay quick for as long as an election takes, since the new leader is learnt from the watch. */
const quickRetries = 40;
const quickRetryMs = 75;

/** A copy of the committed state, kept up by watching etcd from construction until `close`. */
export class Replica extends EventEmitter<ReplicaEvents> {
  readonly #parts: ReplicaParts;
  readonly #closing = new AbortController();
  readonly #following: Promise<void>;
  #image = new Image();
  #mustReload = true;
  #isWatching = false;
  #failures = 0;

  constructor(parts: ReplicaParts) {
    super();
    this.setMaxListeners(0);
    this.#parts = parts;
    this.#following = this.#follow();
  }

  /** Whether it has ever read the state. Until then it is empty. */
  get isLoaded(): boolean {
    return this.#image.revision > 0;
  }

  /** Whether it is in touch with a member that has a quorum. */
  get isWatching(): boolean {
    return this.#isWatching;
  }

  get index(): number {
    return this.#image.epoch?.index ?? 0;
  }

  get revision(): number {
    return this.#image.revision;
  }

  get leader(): EpochLeader | undefined {
    return this.#image.epoch?.leader;
  }

  /** For the store, which loads from it. It changes in place. */
  get image(): Image {
    return this.#image;
  }

  /** All records. Costs time in proportion to their number. */
  everything(): Commit {
    return this.#image.commit;
  }

  /** Resolves once it has caught up with a revision. Revision 1 is the first load. */
  async reach(revision: number, signal: AbortSignal): Promise<void> {
    while (this.revision < revision) {
      this.#closing.signal.throwIfAborted();
      await once(this, 'advance', { signal });
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#following;
    // Lets go of whoever waits in `reach`.
    this.emit('advance');
  }

  async #follow(): Promise<void> {
    const { client, clock } = this.#parts;
    const { signal } = this.#closing;
    while (!signal.aborted) {
      const [endpoint] = client.endpoints;
      await this.#followEndpoint(endpoint).catch((error) => this.#noteFailure(endpoint, error));
      const delayMs = backoffMs(Math.max(0, this.#failures - quickRetries), quickRetryMs, 2000);
      await Promise.allSettled([sleep(clock, this.#failures > 1 ? delayMs : 0, signal)]);
    }
  }

  #noteFailure(endpoint: string | undefined, error: unknown): void {
    const { client, log } = this.#parts;
    this.#isWatching = false;
    if (this.#closing.signal.aborted) return;
    const failure = failureOf(error);
    const isEndpointAtFault = failure === 'unreachable' || failure === 'unavailable';
    if (!isEndpointAtFault) this.#mustReload = true;
    else if (endpoint) client.avoid(endpoint);
    this.#failures += 1;
    const level = this.#failures === quickRetries || (!failure && this.#failures === 1) ? 'warn' : 'debug';
    log[level]({ reason: messageOf(error) }, 'Cannot follow the state in etcd; trying again');
    if (error instanceof RoostError) this.emit('unreadable', error);
  }

  async #followEndpoint(endpoint: string | undefined): Promise<void> {
    if (!endpoint) throw new EtcdError('unreachable', 'no etcd member is known');
    const session = new AbortController();
    const end = (reason: unknown): void => session.abort(reason);
    this.#closing.signal.addEventListener('abort', end);
    const probing = this.#probe(endpoint, session.signal).catch(end);
    try {
      await this.#align(endpoint, session.signal);
      for await (const events of this.#parts.client.watch(endpoint, everything, this.revision + 1, session.signal)) {
        this.#isWatching = true;
        this.#failures = 0;
        for (const [revision, group] of byRevision(events)) this.#advance(revision, group);
      }
    } finally {
      this.#closing.signal.removeEventListener('abort', end);
      session.abort();
      await probing;
    }
  }

  /** Throws when the member hangs, is cut off or keeps changes from us: its watch would just be quiet. */
  async #probe(endpoint: string, signal: AbortSignal): Promise<never> {
    const { client, clock } = this.#parts;
    for (let stuckAt: number | undefined; ; ) {
      await sleep(clock, probeIntervalMs, signal);
      const status = await client.status({ endpoint, signal, timeoutMs: probeTimeoutMs });
      if (!status.leaderId) throw new EtcdError('unavailable', `etcd at ${endpoint} has no leader`);
      if (stuckAt === this.revision && status.revision > stuckAt) {
        throw new EtcdError('unavailable', `the watch on ${endpoint} has stalled`);
      }
      stuckAt = this.#isWatching && status.revision > this.revision ? this.revision : undefined;
    }
  }

  /** Makes sure that what we hold is part of this etcd's history. After a recovery from lost quorum it may not be. */
  async #align(endpoint: string, signal: AbortSignal): Promise<void> {
    const { client } = this.#parts;
    if (!this.#mustReload) {
      const options = { endpoint, signal, revision: this.revision, timeoutMs: probeTimeoutMs };
      const [then] = (await client.range({ key: epochKey }, options)).pairs;
      if (isDeepStrictEqual(then && decodeEpoch(then.value), this.#image.epoch)) return;
    }
    const before = this.#image;
    this.#image = await Image.read(client, { endpoint, signal });
    this.#mustReload = false;
    this.emit('reset');
    this.#announce(before.epoch?.claimId);
  }

  #advance(revision: number, events: readonly KeyEvent[]): void {
    const [indexBefore, claimBefore] = [this.index, this.#image.epoch?.claimId];
    const entries = this.#image.advance(revision, events);
    if (entries.length > 0 || this.index !== indexBefore) this.emit('commit', { index: this.index, entries });
    this.#announce(claimBefore);
  }

  #announce(claimBefore: string | undefined): void {
    if (this.#image.epoch?.claimId !== claimBefore) this.emit('leader', this.leader);
    this.emit('advance');
  }
}

function byRevision(events: readonly KeyEvent[]): Map<number, KeyEvent[]> {
  const groups = new Map<number, KeyEvent[]>();
  for (const event of events) {
    const group = groups.get(event.revision) ?? [];
    group.push(event);
    groups.set(event.revision, group);
  }
  return groups;
}
