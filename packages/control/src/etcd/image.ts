import * as v from 'valibot';
import { entriesSchema } from '../store/format.ts';
import type { Commit, Entry } from '../store/store.ts';
import type { CallOptions, EtcdClient } from './client.ts';
import {
  chunksPrefix,
  damagedKey,
  decodeEpoch,
  decodeJson,
  decodeRecord,
  type Epoch,
  epochKey,
  everything,
  nameOf,
  nameOfSlice,
  recordsPrefix,
  slicesPrefix,
} from './layout.ts';
import type { KeyEvent, Pair } from './messages.ts';

const pageTimeoutMs = 20_000;

/** The committed records as of one etcd revision. */
export class Image {
  revision = 0;
  /** Absent until the store is first claimed. */
  epoch: Epoch | undefined;
  /** The large change that is committed, but not yet wholly copied into the records' own keys. */
  unpacking: readonly Entry[] = [];
  readonly #records = new Map<string, Entry>();
  readonly #chunks = new Map<string, Buffer>();

  static async read(client: EtcdClient, options: CallOptions): Promise<Image> {
    const { revision, pairs } = await client.range(everything, { timeoutMs: pageTimeoutMs, ...options });
    const image = new Image();
    image.revision = revision;
    image.#fill(pairs);
    return image;
  }

  get commit(): Commit {
    return { index: this.epoch?.index ?? 0, entries: [...this.#records.values()] };
  }

  /** Takes the events of the next revision, and returns the changes that it commits. */
  advance(revision: number, events: readonly KeyEvent[]): readonly Entry[] {
    const written = events.find(({ key }) => key === epochKey);
    const epoch = written ? decodeEpoch(written.value) : this.epoch;
    for (const { key, value, isDeleted } of events.filter(({ key }) => key.startsWith(chunksPrefix))) {
      if (isDeleted) this.#chunks.delete(key);
      else this.#chunks.set(key, value);
    }
    const entries = this.#committedBy(epoch, events);
    this.#apply(entries);
    if (!epoch?.isUnpacking) this.unpacking = [];
    this.epoch = epoch;
    this.revision = revision;
    return entries;
  }

  #committedBy(epoch: Epoch | undefined, events: readonly KeyEvent[]): readonly Entry[] {
    // Unpacking only repeats what the chunks have said.
    if (this.epoch?.isUnpacking) return [];
    if (epoch?.isUnpacking) return this.#openChunks();
    return events
      .filter(({ key }) => key.startsWith(recordsPrefix))
      .map(({ key, value, isDeleted }) => decodeRecord(key.slice(recordsPrefix.length), isDeleted ? undefined : value));
  }

  #fill(pairs: readonly Pair[]): void {
    const written = pairs.find(({ key }) => key === epochKey);
    this.epoch = written && decodeEpoch(written.value);
    const slicesByName = new Map<string, Buffer[]>();
    for (const { key, value } of pairs) {
      if (key.startsWith(chunksPrefix)) this.#chunks.set(key, value);
      else if (key.startsWith(recordsPrefix)) slicesByName.set(key.slice(recordsPrefix.length), [value]);
      else if (key.startsWith(slicesPrefix)) slicesByName.get(nameOfSlice(key))?.push(value);
    }
    if (this.epoch?.isUnpacking) this.#openChunks();
    // A record that is being unpacked may be half old and half new.
    for (const entry of this.unpacking) slicesByName.delete(nameOf(entry));
    for (const [name, slices] of slicesByName) this.#records.set(name, decodeRecord(name, Buffer.concat(slices)));
    this.#apply(this.unpacking);
  }

  #openChunks(): readonly Entry[] {
    const entries = decodeJson(chunksPrefix, Buffer.concat([...this.#chunks.values()]));
    if (!v.is(entriesSchema, entries)) throw damagedKey(chunksPrefix);
    this.#chunks.clear();
    this.unpacking = entries;
    return entries;
  }

  #apply(entries: readonly Entry[]): void {
    for (const entry of entries) {
      if (entry.value) this.#records.set(nameOf(entry), entry);
      else this.#records.delete(nameOf(entry));
    }
  }
}
