import type { Clock } from '@roost/shared/clock';
import { RecentCommits } from '../../events/recent-commits.ts';
import type { Applied } from '../../state/changes.ts';
import type { ApiParts } from '../route.ts';
import { topicsOf } from './topics.ts';

export type Wakening = 'changed' | 'reset' | 'gave-up';
type Waiter = (why: Wakening) => void;

/** Past this many, the older half is forgotten, which costs a client that waits on one of them one early answer. */
const remembered = { atLeast: 5000, forEachRecord: 4 };
const largeTables = ['nodes', 'jobs', 'versions', 'allocations', 'deployments', 'evaluations', 'variables'] as const;

/** Knows the index at which each topic last changed, deletions included, and wakes those who wait on it. */
export class Watcher {
  readonly recent: RecentCommits;
  readonly #cluster: ApiParts['cluster'];
  readonly #clock: Clock;
  readonly #indexes = new Map<string, number>();
  readonly #waiters = new Map<string, Set<Waiter>>();
  /** A topic that is not remembered has not changed since this index. */
  #floor: number;

  constructor(cluster: ApiParts['cluster'], clock: Clock) {
    this.#cluster = cluster;
    this.#clock = clock;
    this.#floor = cluster.state.index;
    this.recent = new RecentCommits(this.#floor);
    cluster.on('commit', (index, changes) => this.#record(index, changes));
    cluster.on('reset', () => this.#reset());
    cluster.on('closed', () => this.recent.startOver(cluster.state.index));
  }

  indexOf(topics: readonly string[]): number {
    return Math.max(...topics.map((topic) => this.#indexes.get(topic) ?? this.#floor));
  }

  /** Waits for the next change to any of the topics, until a time on the monotonic clock. */
  next(topics: readonly string[], untilMs: number, signal: AbortSignal): Promise<Wakening> {
    const leftMs = untilMs - this.#clock.monotonicMs();
    if (signal.aborted || leftMs <= 0) return Promise.resolve('gave-up');
    return new Promise((resolve) => {
      const waiter: Waiter = (why) => {
        cancel();
        signal.removeEventListener('abort', giveUp);
        for (const topic of topics) {
          const waiters = this.#waiters.get(topic);
          if (waiters?.delete(waiter) && waiters.size === 0) this.#waiters.delete(topic);
        }
        resolve(why);
      };
      const giveUp = (): void => waiter('gave-up');
      const cancel = this.#clock.after(leftMs, giveUp);
      signal.addEventListener('abort', giveUp);
      for (const topic of topics) this.#waiters.set(topic, (this.#waiters.get(topic) ?? new Set()).add(waiter));
    });
  }

  #record(index: number, changes: readonly Applied[]): void {
    this.recent.add({ index, changes });
    for (const topic of new Set(changes.flatMap((change) => topicsOf(this.#cluster.state, change)))) {
      this.#indexes.set(topic, index);
      for (const waiter of this.#waiters.get(topic) ?? []) waiter('changed');
    }
    const records = largeTables.reduce((sum, table) => sum + this.#cluster.state.table(table).size, 0);
    if (this.#indexes.size > Math.max(remembered.atLeast, records * remembered.forEachRecord)) this.#forgetOlderHalf();
  }

  #forgetOlderHalf(): void {
    const indexes = Float64Array.from(this.#indexes.values()).sort();
    this.#floor = indexes[indexes.length >> 1] ?? this.#floor;
    for (const [topic, index] of this.#indexes) if (index <= this.#floor) this.#indexes.delete(topic);
  }

  #reset(): void {
    this.#indexes.clear();
    this.#floor = this.#cluster.state.index;
    this.recent.startOver(this.#floor);
    for (const waiters of this.#waiters.values()) for (const waiter of waiters) waiter('reset');
  }
}
