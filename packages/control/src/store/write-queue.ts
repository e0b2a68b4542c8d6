import { messageOf } from '@roost/shared/errors';
import type { Commit, Outcome } from './store.ts';

/** Consecutive commits as one. Its index is that of the last. */
export interface Group extends Commit {
  readonly firstIndex: number;
}

export interface Backing {
  /** The index of the last commit. */
  index(): number;
  append(group: Group): Promise<Outcome>;
  /** Runs once a group's writers have their answer, and before the next group. Must not reject. */
  tidy(): Promise<void>;
}

interface Waiting {
  readonly commit: Commit;
  answer(outcome: Outcome): void;
}

/** What every store promises about order: one piece of work at a time, and writes that overlap go as one group. */
export class WriteQueue {
  /** Why nothing commits until the next `load`. */
  failure: string | undefined = 'the store is not loaded';
  /** What to do about the write that failed, for the writes behind it. */
  #fix: string | undefined;
  readonly #backing: Backing;
  #waiting: Waiting[] = [];
  /** The last piece of work. Each waits for the one before. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(backing: Backing) {
    this.#backing = backing;
  }

  load(read: () => Promise<Commit>): Promise<Commit> {
    return this.inTurn(async () => {
      this.failure = 'the store is not loaded';
      const everything = await read();
      this.failure = this.#fix = undefined;
      return everything;
    });
  }

  write(commit: Commit): Promise<Outcome> {
    return new Promise((answer) => {
      const isFirst = this.#waiting.push({ commit, answer }) === 1;
      if (isFirst) void this.inTurn(() => this.#flush());
    });
  }

  close(): Promise<void> {
    return this.inTurn(async () => {
      this.failure = 'the store is closed';
    });
  }

  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(work);
    this.#turn = Promise.allSettled([result]);
    return result;
  }

  async #flush(): Promise<void> {
    const waiting = this.#waiting;
    this.#waiting = [];
    const outcome = await this.#append(waiting.map(({ commit }) => commit)).catch(
      (error): Outcome => ({ kind: 'refused', reason: messageOf(error) }),
    );
    if (outcome.kind !== 'committed') [this.failure, this.#fix] = [outcome.reason, outcome.fix];
    for (const { answer } of waiting) answer(outcome);
    if (!this.failure) await this.#backing.tidy();
  }

  async #append(commits: readonly Commit[]): Promise<Outcome> {
    if (this.failure) return { kind: 'refused', reason: this.failure, fix: this.#fix };
    const firstIndex = this.#backing.index() + 1;
    let index = firstIndex - 1;
    for (const commit of commits) {
      const follows = (commit.afterIndex ?? commit.index - 1) === index && commit.index > index;
      if (!follows) return { kind: 'refused', reason: `change ${commit.index} is out of order` };
      index = commit.index;
    }
    const entries = commits.flatMap((commit) => commit.entries);
    return this.#backing.append({ firstIndex, index, entries });
  }
}
