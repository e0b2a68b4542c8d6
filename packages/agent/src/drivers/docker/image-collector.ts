import type { Clock } from '@roost/shared/clock';
import { type Data, strings } from '@roost/shared/data';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import * as v from 'valibot';
import { openReplaceableFile, type VersionedFile } from '../../state/versioned-file.ts';
import { DriverUnavailable } from '../driver.ts';
import { slowDeadlineMs } from './containers.ts';
import { type Engine, isRefusal } from './engine.ts';
import { formatImageName, parseImageName } from './image-name.ts';
import { inspectImage, type LocalImage } from './local-image.ts';
import type { DockerPolicy } from './policy.ts';

export interface CollectorOptions {
  /** Where to record what was pulled. Without it, nothing is collected. */
  readonly imagesFile?: string;
  /** The names of the images that this node's jobs, or a revert of one, would need. */
  wantedImages?(): readonly string[];
  readonly policy?: DockerPolicy;
  readonly clock: Clock;
  readonly log: Logger;
}

const pulledSchema = v.object({ images: v.array(v.object({ id: v.string(), tags: strings })) });
type Pulled = Data<typeof pulledSchema>;

/** As in Nomad. */
const defaultDelayMs = 3 * 60_000;
const shortestPeriodMs = 1000;
const longestPeriodMs = 10 * 60_000;

/** Removes the images that this agent pulled, once nothing has needed them for a while. */
export class ImageCollector {
  readonly #options: CollectorOptions;
  readonly #engine: () => Promise<Engine>;
  readonly #delayMs: number;
  readonly #closing = new AbortController();
  /** The tags under which each was pulled, by image id. */
  readonly #pulled = new Map<string, readonly string[]>();
  /** Only in memory, so that an idle agent writes nothing. A new agent waits the whole delay again. */
  readonly #unusedSinceMs = new Map<string, number>();
  #file: VersionedFile<Pulled> | undefined;
  #writes = Promise.resolve();
  #cancelTimer: (() => void) | undefined;

  constructor(options: CollectorOptions, engine: () => Promise<Engine>) {
    this.#options = options;
    this.#engine = engine;
    this.#delayMs = options.policy?.imageDelayMs ?? defaultDelayMs;
  }

  async open(): Promise<void> {
    const { imagesFile, policy, log } = this.#options;
    if (!imagesFile || policy?.collectsImages === false) return;
    try {
      this.#file = await openReplaceableFile<Pulled>(imagesFile, pulledSchema, log);
    } catch (error) {
      return log.warn(`No image will be collected until this is mended or deleted: ${messageOf(error)}`);
    }
    for (const { id, tags } of this.#file.initial?.images ?? []) this.#pulled.set(id, tags);
    this.#sweepLater();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#cancelTimer?.();
    await this.#writes;
  }

  noteUse(id: string): void {
    this.#unusedSinceMs.delete(id);
  }

  async notePull(id: string, tag: string | undefined): Promise<void> {
    if (!this.#file) return;
    this.noteUse(id);
    this.#pulled.set(id, [...new Set([...(this.#pulled.get(id) ?? []), ...(tag ? [tag] : [])])]);
    this.#sweepLater();
    await this.#save();
  }

  #sweepLater(): void {
    if (this.#cancelTimer || this.#pulled.size === 0 || this.#closing.signal.aborted) return;
    const periodMs = Math.min(Math.max(shortestPeriodMs, this.#delayMs), longestPeriodMs);
    this.#cancelTimer = this.#options.clock.after(periodMs, async () => {
      await this.#sweep(this.#closing.signal).catch((error: unknown) => this.#complain(error));
      this.#cancelTimer = undefined;
      this.#sweepLater();
    });
  }

  async #sweep(signal: AbortSignal): Promise<void> {
    const engine = await this.#engine();
    // Anyone's containers count, and stopped ones too.
    const containers = await engine.call<{ ImageID: string }[]>(
      { path: '/containers/json', query: { all: true } },
      signal,
    );
    const needed = new Set(containers.map(({ ImageID }) => ImageID));
    if ([...this.#pulled.keys()].some((id) => !needed.has(id))) {
      for (const name of new Set(this.#options.wantedImages?.())) {
        const image = await inspectNamed(engine, name, signal);
        if (image) needed.add(image.Id);
      }
    }
    const nowMs = this.#options.clock.monotonicMs();
    for (const id of [...this.#pulled.keys()]) {
      const sinceMs = this.#unusedSinceMs.get(id) ?? nowMs;
      if (needed.has(id)) this.noteUse(id);
      else if (nowMs - sinceMs < this.#delayMs) this.#unusedSinceMs.set(id, sinceMs);
      else await this.#remove(engine, id, signal).catch((error: unknown) => this.#complain(error));
    }
  }

  async #remove(engine: Engine, id: string, signal: AbortSignal): Promise<void> {
    const image = await engine.find<LocalImage>({ path: `/images/${id}/json` }, signal);
    const tags = (image?.RepoTags ?? []).filter((tag) => !tag.startsWith('<none>') && !tag.includes('@'));
    // Whoever gave it another tag has made it theirs.
    const isOurs = tags.every((tag) => this.#pulled.get(id)?.includes(formatImageName(parseImageName(tag))));
    if (image && isOurs) {
      // Without force, the engine removes an image that has several tags only tag by tag.
      for (const name of [...tags.slice(1), id]) {
        await engine.find({ method: 'DELETE', path: `/images/${name}`, deadlineMs: slowDeadlineMs }, signal);
      }
      this.#options.log.info({ image: tags[0] ?? id }, 'Removed an image that no task uses.');
    }
    this.#pulled.delete(id);
    this.#unusedSinceMs.delete(id);
    await this.#save();
  }

  /** An engine that is down is reported elsewhere, and 409 means that the image is in use after all. */
  #complain(error: unknown): void {
    if (this.#closing.signal.aborted || error instanceof DriverUnavailable || isRefusal(error, 409)) return;
    this.#options.log.warn(`Cannot remove an unused image: ${messageOf(error)}`);
  }

  /** Never rejects: the worst that a lost write does is leave an image behind. */
  #save(): Promise<void> {
    this.#writes = this.#writes
      .then(() => this.#file?.write({ images: [...this.#pulled].map(([id, tags]) => ({ id, tags })) }))
      .catch((error: unknown) => this.#options.log.warn(`Cannot record which images were pulled: ${messageOf(error)}`));
    return this.#writes;
  }
}

/** A name that is no image's, such as one with ${…} still in it, names nothing. */
async function inspectNamed(engine: Engine, name: string, signal: AbortSignal): Promise<LocalImage | undefined> {
  try {
    return await inspectImage(engine, parseImageName(name), signal);
  } catch (error) {
    if (error instanceof RoostError) return undefined;
    throw error;
  }
}
