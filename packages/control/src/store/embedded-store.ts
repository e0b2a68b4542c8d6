import { mkdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { syncFolder } from '@roost/shared/durable-file';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { damaged } from './format.ts';
import { appendRecord, encodeRecord, type Journal, readJournal, settleJournal, startJournal } from './journal.ts';
import { readSnapshot, writeSnapshot } from './snapshot.ts';
import type { Commit, Entry, Outcome, Store } from './store.ts';

interface Waiting {
  readonly commit: Commit;
  answer(outcome: Outcome): void;
}

/** A snapshot, and a journal of the commits since, in a folder that the caller has locked. */
export class EmbeddedStore implements Store {
  readonly #folder: string;
  readonly #snapshotFile: string;
  readonly #journalFile: string;
  readonly #log: Logger;
  readonly #compactionFloorBytes: number;
  /** What is committed, for the next snapshot. The values are the caller's own objects, not copies. */
  readonly #entries = new Map<string, Entry>();
  #index = 0;
  #journalBytes = 0;
  #compactAtBytes = 0;
  #waiting: Waiting[] = [];
  /** The last piece of work on the files. Each waits for the one before. */
  #turn: Promise<unknown> = Promise.resolve();
  /** Why nothing commits until the next `load`. */
  #failure: string | undefined = 'the store is not loaded';

  /** The floor keeps a small cluster from rewriting its snapshot every few changes. */
  constructor(folder: string, log: Logger, compactionFloorBytes = 1024 * 1024) {
    this.#folder = folder;
    this.#snapshotFile = path.join(folder, 'snapshot.json');
    this.#journalFile = path.join(folder, 'journal');
    this.#log = log;
    this.#compactionFloorBytes = compactionFloorBytes;
  }

  load(): Promise<Commit> {
    return this.#inTurn(async () => {
      this.#failure = 'the store is not loaded';
      await this.#readFiles().catch((error) => {
        if (!systemCodeOf(error) || error instanceof RoostError) throw error;
        throw new RoostError('unavailable', `Cannot open the store in ${this.#folder}: ${messageOf(error)}.`, {
          hint: 'Check that the disk has room, and that this user owns the folder.',
          cause: error,
        });
      });
      this.#failure = undefined;
      return this.#everything();
    });
  }

  write(commit: Commit): Promise<Outcome> {
    return new Promise((answer) => {
      const isFirst = this.#waiting.push({ commit, answer }) === 1;
      if (isFirst) void this.#inTurn(() => this.#flush());
    });
  }

  close(): Promise<void> {
    return this.#inTurn(async () => {
      this.#failure = 'the store is closed';
    });
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(work);
    this.#turn = Promise.allSettled([result]);
    return result;
  }

  async #readFiles(): Promise<void> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await syncFolder(path.dirname(this.#folder));
    const snapshot = await readSnapshot(this.#snapshotFile);
    const found = await readJournal(this.#journalFile);
    if (!found && snapshot.index > 0) throw damaged(this.#journalFile, 'it is missing');
    const journal = found ?? (await startJournal(this.#journalFile, 0));
    this.#replay(snapshot, journal);
    await settleJournal(this.#journalFile, journal);
    if (journal.tornBytes > 0) {
      this.#log.warn({ file: this.#journalFile, bytes: journal.tornBytes }, 'Dropped a half-written last record');
    }
    this.#journalBytes = journal.intactBytes;
    this.#compactAtBytes = await this.#compactionThreshold(snapshot);
  }

  #replay(snapshot: Commit, journal: Journal): void {
    if (journal.afterIndex > snapshot.index)
      throw damaged(this.#snapshotFile, 'it is missing, or older than the journal');
    this.#entries.clear();
    this.#apply(snapshot);
    for (const { firstIndex, lastIndex, entries } of journal.batches) {
      // A crash between a snapshot and the fresh journal leaves records that the snapshot holds already.
      if (lastIndex <= snapshot.index) continue;
      if (firstIndex !== this.#index + 1) {
        throw damaged(this.#journalFile, `change ${firstIndex} comes straight after change ${this.#index}`);
      }
      this.#apply({ index: lastIndex, entries });
    }
  }

  async #flush(): Promise<void> {
    const waiting = this.#waiting;
    this.#waiting = [];
    const outcome = await this.#append(waiting.map(({ commit }) => commit)).catch(
      (error): Outcome => ({ kind: 'refused', reason: messageOf(error) }),
    );
    if (outcome.kind !== 'committed') this.#failure = outcome.reason;
    for (const { answer } of waiting) answer(outcome);
    if (!this.#failure && this.#journalBytes > this.#compactAtBytes) await this.#compact();
  }

  async #append(commits: readonly Commit[]): Promise<Outcome> {
    if (this.#failure) return { kind: 'refused', reason: this.#failure };
    const firstIndex = this.#index + 1;
    const stray = commits.find(({ index }, position) => index !== firstIndex + position);
    if (stray) return { kind: 'refused', reason: `change ${stray.index} is out of order` };
    const lastIndex = this.#index + commits.length;
    const entries = commits.flatMap((commit) => commit.entries);
    const record = encodeRecord({ firstIndex, lastIndex, entries });
    const outcome = await appendRecord(this.#journalFile, this.#journalBytes, record);
    if (outcome.kind === 'committed') {
      this.#journalBytes += Buffer.byteLength(record);
      this.#apply({ index: lastIndex, entries });
    }
    return outcome;
  }

  async #compact(): Promise<void> {
    const snapshot = this.#everything();
    try {
      await writeSnapshot(this.#snapshotFile, snapshot);
      this.#compactAtBytes = await this.#compactionThreshold(snapshot);
    } catch (error) {
      this.#log.warn({ reason: messageOf(error) }, 'Could not write a snapshot; the journal goes on growing');
      this.#compactAtBytes = this.#journalBytes + this.#compactionFloorBytes;
      return;
    }
    try {
      this.#journalBytes = (await startJournal(this.#journalFile, snapshot.index)).intactBytes;
    } catch (error) {
      // Either journal may be in place now. Both are right, and only a load can tell which it is.
      this.#failure = `cannot replace ${this.#journalFile} (${messageOf(error)})`;
    }
  }

  async #compactionThreshold(snapshot: Commit): Promise<number> {
    const snapshotBytes = snapshot.index === 0 ? 0 : (await stat(this.#snapshotFile)).size;
    return Math.max(snapshotBytes, this.#compactionFloorBytes);
  }

  #apply({ index, entries }: Commit): void {
    this.#index = index;
    for (const entry of entries) {
      const name = `${entry.table}\0${entry.key}`;
      if (entry.value) this.#entries.set(name, entry);
      else this.#entries.delete(name);
    }
  }

  #everything(): Commit {
    return { index: this.#index, entries: [...this.#entries.values()] };
  }
}
