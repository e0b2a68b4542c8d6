import { RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Answer, Lookup } from '@roost/shared/lookup';
import { textOf } from '@roost/shared/template/bytes';
import { limits } from '@roost/shared/template/template-error';
import type { Launch } from '../drivers/driver.ts';
import type { Lookups, Watch } from '../lookups/lookups.ts';
import { readConfined } from '../runner/confined-files.ts';
import { allocationFolderOf, hostPathOf } from '../runner/task-paths.ts';

export const mostLookups = 500;
export const mostFiles = 32;

/** A file's text, why it cannot be read, or nothing while it is missing. */
type FileReading = string | RoostError | undefined;

/** The lookups and files that one template reads, found by rendering it. */
export class Inputs {
  readonly #lookups: Lookups;
  readonly #folders: Launch['folders'];
  readonly #onChange: () => void;
  readonly #watches = new Map<string, Watch>();
  readonly #files = new Map<string, FileReading>();
  #usedNow = new Set<string>();
  #usedByLastSuccess = new Set<string>();

  constructor(lookups: Lookups, folders: Launch['folders'], onChange: () => void) {
    this.#lookups = lookups;
    this.#folders = folders;
    this.#onChange = onChange;
  }

  get hasFiles(): boolean {
    return this.#files.size > 0;
  }

  lookup(lookup: Lookup): Answer | undefined {
    const key = JSON.stringify(lookup);
    if (!this.#usedNow.has(key) && this.#usedNow.size >= mostLookups) {
      throw new RoostError('too-large', `a template may look up ${mostLookups} different things at most`);
    }
    if (key.length > 2048) throw new RoostError('too-large', 'the name is too long');
    this.#usedNow.add(key);
    const watch = this.#watches.get(key) ?? this.#lookups.watch(lookup, this.#onChange);
    this.#watches.set(key, watch);
    return watch.answer;
  }

  /** A file that is new here counts as missing until `readFiles`. */
  file(written: string): string | undefined {
    const target = hostPathOf(this.#folders, written);
    if (!this.#files.has(target)) {
      if (this.#files.size >= mostFiles)
        throw new RoostError('too-large', `a template may read ${mostFiles} files at most`);
      this.#files.set(target, undefined);
    }
    this.#usedNow.add(target);
    const reading = this.#files.get(target);
    if (reading instanceof RoostError) throw reading;
    return reading;
  }

  /** Says whether any has changed. */
  async readFiles(): Promise<boolean> {
    let hasChanged = false;
    for (const [target, before] of [...this.#files]) {
      const now = await readConfined(allocationFolderOf(this.#folders), target, limits.sourceLength).then(
        textOf,
        asReading,
      );
      hasChanged ||= typeof now !== typeof before || String(now) !== String(before);
      if (this.#files.has(target)) this.#files.set(target, now);
    }
    return hasChanged;
  }

  /** Drops what is no longer read. A rendering that stopped short proves nothing about the rest, so that is kept. */
  endRendering(hasSucceeded: boolean): void {
    if (hasSucceeded) this.#usedByLastSuccess = this.#usedNow;
    const isUnused = (key: string): boolean => !this.#usedNow.has(key) && !this.#usedByLastSuccess.has(key);
    for (const key of [...this.#watches.keys(), ...this.#files.keys()].filter(isUnused)) {
      this.#watches.get(key)?.stop();
      this.#watches.delete(key);
      this.#files.delete(key);
    }
    this.#usedNow = new Set();
  }

  dropAll(): void {
    this.#usedNow = new Set();
    this.endRendering(true);
  }
}

function asReading(error: unknown): FileReading {
  if (error instanceof RoostError) return error;
  const code = systemCodeOf(error);
  return code === 'ENOENT' ? undefined : new RoostError('unavailable', `the file cannot be read (${code})`);
}
