import type { Commit, Entry, Outcome, Store } from '../store/store.ts';

/** A store with no disk, whose next write can be made to fail. */
export class MemoryStore implements Store {
  nextFailure: Exclude<Outcome, { kind: 'committed' }> | undefined;
  writes = 0;
  readonly #entries = new Map<string, Entry>();
  #index = 0;
  #failure: Outcome | undefined;

  async load(): Promise<Commit> {
    this.#failure = undefined;
    return JSON.parse(JSON.stringify({ index: this.#index, entries: [...this.#entries.values()] }));
  }

  async write(commit: Commit): Promise<Outcome> {
    this.#failure ??= this.nextFailure;
    this.nextFailure = undefined;
    if (this.#failure) return this.#failure;
    this.writes += 1;
    this.#index = commit.index;
    for (const entry of commit.entries) {
      if (entry.value) this.#entries.set(`${entry.table}/${entry.key}`, entry);
      else this.#entries.delete(`${entry.table}/${entry.key}`);
    }
    return { kind: 'committed' };
  }

  async close() {}
}
