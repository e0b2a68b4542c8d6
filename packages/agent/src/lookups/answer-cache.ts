import { rm } from 'node:fs/promises';
import type { Clock } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { type Answer, answerSchema } from '@roost/shared/lookup';
import * as v from 'valibot';
import { openReplaceableFile, openVersionedFile, type VersionedFile } from '../state/versioned-file.ts';

const contentSchema = v.array(v.tuple([v.string(), answerSchema]));
type Content = readonly (readonly [string, Answer])[];

/** A task cannot start offline without a first answer, or rightly with an old secret. */
export const promptWriteMs = 1000;
/** Instances come and go all day, and SD cards wear out. */
export const lazyWriteMs = 60_000;

/** The latest answer to each lookup, on disk. There is no file until there is an answer. */
export class AnswerCache {
  readonly #answers: Map<string, Answer>;
  readonly #file: VersionedFile<Content>;
  readonly #clock: Clock;
  readonly #log: Logger;
  #written: string;
  #writing = Promise.resolve();
  #hasFailed = false;
  #due: { readonly atMs: number; cancel(): void } | undefined;

  /** The server can say it all again, so a file that cannot be read stops nothing. */
  static async open(path: string, clock: Clock, log: Logger): Promise<AnswerCache> {
    const open = (): Promise<VersionedFile<Content>> => openVersionedFile<Content>(path, contentSchema, 'Delete it.');
    const file = await open().catch(async (error: unknown) => {
      log.warn({ reason: messageOf(error) }, 'Dropped the cache of services and variables; the server will refill it');
      await Promise.allSettled([rm(path, { recursive: true, force: true })]);
      return openReplaceableFile<Content>(path, contentSchema);
    });
    return new AnswerCache(file, clock, log);
  }

  private constructor(file: VersionedFile<Content>, clock: Clock, log: Logger) {
    this.#file = file;
    this.#clock = clock;
    this.#log = log;
    this.#answers = new Map(file.initial);
    this.#written = JSON.stringify([...this.#answers]);
  }

  keys(): string[] {
    return [...this.#answers.keys()];
  }

  get(key: string): Answer | undefined {
    return this.#answers.get(key);
  }

  set(key: string, answer: Answer): void {
    const isChurn = this.#answers.has(key) && (answer.kind === 'instances' || answer.kind === 'nodes');
    this.#answers.set(key, answer);
    this.#writeWithin(isChurn ? lazyWriteMs : promptWriteMs);
  }

  delete(key: string): void {
    if (this.#answers.delete(key)) this.#writeWithin(promptWriteMs);
  }

  /** Writes what is due at once. */
  flush(): Promise<void> {
    this.#due?.cancel();
    this.#due = undefined;
    this.#writing = this.#writing.then(() => this.#write());
    return this.#writing;
  }

  #writeWithin(delayMs: number): void {
    const atMs = this.#clock.monotonicMs() + delayMs;
    if (this.#due && this.#due.atMs <= atMs) return;
    this.#due?.cancel();
    this.#due = { atMs, cancel: this.#clock.after(delayMs, () => void this.flush()) };
  }

  async #write(): Promise<void> {
    const content = [...this.#answers];
    const text = JSON.stringify(content);
    if (text === this.#written) return;
    try {
      await this.#file.write(content);
      this.#written = text;
      this.#hasFailed = false;
    } catch (error) {
      const level = this.#hasFailed ? 'debug' : 'warn';
      this.#hasFailed = true;
      this.#log[level]({ reason: messageOf(error) }, 'Could not store the cache of services and variables');
    }
  }
}
