import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { type Answer, keyOfLookup, type Lookup, maxOpenLookups } from '@roost/shared/lookup';
import { type AgentFrame, maxAgentFrameBytes } from '@roost/shared/protocol';
import { AnswerCache } from './answer-cache.ts';
import type { Lookups, Watch } from './lookups.ts';

/** How long the server gets to answer before the cache does. An old answer that came first could restart a task. */
export const cacheAfterMs = 3000;
/** How long, while connected, the cache keeps what nobody watches. */
export const forgetAfterMs = 60_000;
/** Leaves room in one frame for each lookup's id and field names. */
const maxKeyBytes = maxAgentFrameBytes - 128 * maxOpenLookups;

interface Entry {
  /** Never used twice, so that the server answers a lookup that is closed and opened again. */
  readonly id: number;
  readonly key: string;
  readonly lookup: Lookup;
  readonly watchers: Set<() => void>;
  answer: Answer | undefined;
  cancelFallback?: () => void;
}

/** The node's open lookups, each asked once however many watch it. */
export class OpenLookups implements Lookups {
  readonly #cache: AnswerCache;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #entries = new Map<string, Entry>();
  readonly #entriesById = new Map<number, Entry>();
  #lastId = 0;
  #keyBytes = 0;
  #send: ((frame: AgentFrame) => void) | undefined;
  /** The ids that the server on this connection has been told of. */
  #sentIds = '';
  /** Monotonic. From then on, without a connection, there is no point in waiting for one. */
  #offlineAtMs: number;
  #settling: NodeJS.Immediate | undefined;
  #cancelSweep: (() => void) | undefined;
  #isClosed = false;

  static async open(dataDir: string, clock: Clock, log: Logger): Promise<OpenLookups> {
    return new OpenLookups(await AnswerCache.open(path.join(dataDir, 'lookups.json'), clock, log), clock, log);
  }

  private constructor(cache: AnswerCache, clock: Clock, log: Logger) {
    this.#cache = cache;
    this.#clock = clock;
    this.#log = log;
    this.#offlineAtMs = clock.monotonicMs() + cacheAfterMs;
  }

  watch(lookup: Lookup, onChange: () => void): Watch {
    const key = keyOfLookup(lookup);
    const entry = this.#entries.get(key) ?? this.#add(key, lookup);
    if (!entry) {
      const message = `A node can watch at most ${maxOpenLookups} services and variables, with ${maxKeyBytes} bytes of names.`;
      return { answer: { kind: 'refused', message }, stop: () => {} };
    }
    // A function of its own, since one callback may serve two watches.
    const watcher = (): void => onChange();
    entry.watchers.add(watcher);
    return {
      get answer(): Answer | undefined {
        return entry.answer;
      },
      stop: () => {
        if (entry.watchers.delete(watcher) && entry.watchers.size === 0) this.#settleSoon();
      },
    };
  }

  connect(send: (frame: AgentFrame) => void): void {
    this.#send = send;
    this.#sentIds = '';
    this.#settle();
  }

  disconnect(): void {
    if (!this.#send) return;
    this.#send = undefined;
    this.#offlineAtMs = this.#clock.monotonicMs() + cacheAfterMs;
    this.#cancelSweep?.();
    this.#cancelSweep = undefined;
  }

  /** Every answer is in place before any watcher hears, so that none sees half of a change. */
  receive(answers: readonly { readonly id: number; readonly answer: Answer }[]): void {
    const changed = answers.flatMap(({ id, answer }) => {
      const entry = this.#entriesById.get(id);
      if (!entry || this.#isClosed || isDeepStrictEqual(entry.answer, answer)) return [];
      entry.cancelFallback?.();
      entry.answer = answer;
      this.#cache.set(entry.key, answer);
      return entry;
    });
    for (const entry of changed) this.#notify(entry);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.disconnect();
    clearImmediate(this.#settling);
    for (const entry of this.#entries.values()) entry.cancelFallback?.();
    await this.#cache.flush();
  }

  #add(key: string, lookup: Lookup): Entry | undefined {
    const keyBytes = this.#keyBytes + Buffer.byteLength(key);
    if (this.#entries.size >= maxOpenLookups || keyBytes > maxKeyBytes) return undefined;
    this.#keyBytes = keyBytes;
    const entry: Entry = { id: ++this.#lastId, key, lookup, watchers: new Set(), answer: undefined };
    this.#entries.set(key, entry);
    this.#entriesById.set(entry.id, entry);
    this.#settleSoon();

    const cached = this.#cache.get(key);
    const patienceMs = this.#send ? cacheAfterMs : this.#offlineAtMs - this.#clock.monotonicMs();
    if (!cached || patienceMs <= 0 || this.#isClosed) entry.answer = cached;
    else {
      entry.cancelFallback = this.#clock.after(patienceMs, () => {
        entry.answer = cached;
        this.#notify(entry);
      });
    }
    return entry;
  }

  #notify({ watchers }: Entry): void {
    for (const watcher of [...watchers]) {
      try {
        if (watchers.has(watcher)) watcher();
      } catch (error) {
        this.#log.error({ reason: messageOf(error) }, 'Could not act on a change in a service or a variable');
      }
    }
  }

  /** Many watches make one frame, and one that is stopped and started again makes none. */
  #settleSoon(): void {
    if (!this.#isClosed) this.#settling ??= setImmediate(() => this.#settle());
  }

  #settle(): void {
    clearImmediate(this.#settling);
    this.#settling = undefined;
    for (const { id, key, watchers, cancelFallback } of this.#entries.values()) {
      if (watchers.size > 0) continue;
      cancelFallback?.();
      this.#entries.delete(key);
      this.#entriesById.delete(id);
      this.#keyBytes -= Buffer.byteLength(key);
    }
    if (!this.#send) return;
    this.#sweepLater();
    const ids = [...this.#entriesById.keys()].join();
    if (ids === this.#sentIds) return;
    this.#sentIds = ids;
    this.#send({ type: 'lookups', lookups: [...this.#entries.values()].map(({ id, lookup }) => ({ id, lookup })) });
  }

  #sweepLater(): void {
    if (this.#cancelSweep) return;
    const unwatched = this.#cache.keys().filter((key) => !this.#entries.has(key));
    if (unwatched.length === 0) return;
    this.#cancelSweep = this.#clock.after(forgetAfterMs, () => {
      this.#cancelSweep = undefined;
      for (const key of unwatched) if (!this.#entries.has(key)) this.#cache.delete(key);
      this.#sweepLater();
    });
  }
}
