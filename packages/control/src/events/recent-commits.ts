import { EventEmitter, once } from 'node:events';
import type { Applied } from '../state/changes.ts';

export interface RecentCommit {
  readonly index: number;
  readonly changes: readonly Applied[];
}

export const keptForEvents = { commits: 1000, changes: 20_000 };

/** The latest commits. Each reader keeps only its own place in them, so a slow one holds no memory. */
export class RecentCommits {
  readonly #commits: RecentCommit[] = [];
  readonly #news = new EventEmitter().setMaxListeners(0);
  #changeCount = 0;
  /** The commits up to this index are no longer here. */
  #floor: number;
  #era = 0;

  constructor(index: number) {
    this.#floor = index;
  }

  add(commit: RecentCommit): void {
    this.#commits.push(commit);
    this.#changeCount += commit.changes.length;
    while (this.#commits.length > 1 && this.#isOverfull()) {
      const dropped = this.#commits.shift() ?? commit;
      this.#changeCount -= dropped.changes.length;
      this.#floor = dropped.index;
    }
    this.#news.emit('news');
  }

  /** The state was loaded afresh, or this server has stopped leading. Every reader ends. */
  startOver(index: number): void {
    this.#commits.length = 0;
    this.#changeCount = 0;
    this.#floor = index;
    this.#era += 1;
    this.#news.emit('news');
  }

  /** Starts at the oldest commit from `fromIndex` on that is still here, or without one at the next to come. */
  follow(fromIndex: number | undefined, signal: AbortSignal): AsyncIterable<RecentCommit> {
    const latest = this.#commits.at(-1)?.index ?? this.#floor;
    return this.#readAfter(fromIndex ? Math.max(this.#floor, fromIndex - 1) : latest, this.#era, signal);
  }

  /** Ends rather than skip a commit, so that the reader knows to look at the state again. */
  async *#readAfter(index: number, era: number, signal: AbortSignal): AsyncIterable<RecentCommit> {
    for (let seen = index; era === this.#era && seen >= this.#floor; ) {
      const next = this.#commits[this.#commits.findLastIndex((commit) => commit.index <= seen) + 1];
      if (!next) await once(this.#news, 'news', { signal });
      else {
        seen = next.index;
        yield next;
      }
    }
  }

  #isOverfull(): boolean {
    return this.#commits.length > keptForEvents.commits || this.#changeCount > keptForEvents.changes;
  }
}
