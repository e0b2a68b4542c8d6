import { mkdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { diskFaultOf, fileProblemOf } from '@roost/shared/disk-fault';
import { syncFolder } from '@roost/shared/durable-file';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { markAcknowledged, readAcknowledged } from './acknowledged.ts';
import { damaged, restoreHint } from './format.ts';
import {
  appendRecord,
  encodeRecord,
  type Journal,
  obstacleOf,
  readJournal,
  settleJournal,
  shortenJournal,
  startJournal,
  tryRoom,
} from './journal.ts';
import { readSnapshot, writeSnapshot } from './snapshot.ts';
import type { Commit, Entry, Obstacle, Outcome, Store } from './store.ts';
import { type Group, WriteQueue } from './write-queue.ts';

/** With less than this free, a server would only stop again at its agents' first reports. */
const leastRoomBytes = 64 * 1024;
const mostRoomBytes = 1024 * 1024;
/** With a journal past this, a snapshot is written while commits go on. */
export const mostBytesInTurn = 2 * 1024 * 1024;

/** A snapshot, and a journal of the commits since, in a folder that the caller has locked. */
export class EmbeddedStore implements Store {
  readonly #folder: string;
  readonly #snapshotFile: string;
  readonly #journalFile: string;
  readonly #acknowledgedFile: string;
  readonly #log: Logger;
  readonly #compactionFloorBytes: number;
  /** What is committed, for the next snapshot. The values are the caller's own objects, not copies. */
  readonly #entries = new Map<string, Entry>();
  #index = 0;
  #journalBytes = 0;
  #compactAtBytes = 0;
  /** The journal is known to end at `#journalBytes`, and to be synced. */
  #isSettled = false;
  #wantedRoomBytes = leastRoomBytes;
  /** A snapshot that is being written beside the commits, and the whole of that compaction. Neither rejects. */
  #saving: Promise<unknown> | undefined;
  #compaction: Promise<void> | undefined;
  readonly #queue = new WriteQueue({
    index: () => this.#index,
    append: (group) => this.#append(group),
    tidy: () => this.#compactIfDue(),
  });

  /** The floor keeps a small cluster from rewriting its snapshot every few changes. */
  constructor(folder: string, log: Logger, compactionFloorBytes = 1024 * 1024) {
    this.#folder = folder;
    this.#snapshotFile = path.join(folder, 'snapshot.json');
    this.#journalFile = path.join(folder, 'journal');
    this.#acknowledgedFile = path.join(folder, 'acknowledged');
    this.#log = log;
    this.#compactionFloorBytes = compactionFloorBytes;
  }

  load(): Promise<Commit> {
    return this.#queue.load(async () => {
      await this.#saving;
      await this.#readFiles().catch((error) => {
        if (!systemCodeOf(error) || error instanceof RoostError) throw error;
        throw new RoostError('unavailable', `Cannot open the store in ${this.#folder}: ${fileProblemOf(error)}.`, {
          hint: diskFaultOf(error)?.fix ?? 'Check that it is a folder, and that this user owns it.',
          cause: error,
        });
      });
      return this.#everything();
    });
  }

  write(commit: Commit): Promise<Outcome> {
    return this.#queue.write(commit);
  }

  findObstacle(): Promise<Obstacle | undefined> {
    return this.#queue.inTurn(async () => {
      try {
        await this.#settle();
        this.#isSettled = false;
        await tryRoom(this.#journalFile, this.#journalBytes, this.#wantedRoomBytes);
        this.#isSettled = true;
        return undefined;
      } catch (error) {
        return obstacleOf(this.#journalFile, error);
      }
    });
  }

  async close(): Promise<void> {
    await this.#queue.close();
    await this.#compaction;
  }

  async #readFiles(): Promise<void> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    const acknowledged = await readAcknowledged(this.#acknowledgedFile);
    const snapshot = await readSnapshot(this.#snapshotFile);
    const found = await readJournal(this.#journalFile);
    if (!found && (snapshot.index > 0 || acknowledged > 0)) throw damaged(this.#journalFile, 'it is missing');
    const journal = found ?? (await startJournal(this.#journalFile, 0));
    this.#replay(snapshot, journal);
    if (this.#index < acknowledged) {
      const reason = `it is cut short or damaged after change ${this.#index}, and changes up to ${acknowledged} were acknowledged`;
      const salvage = `Or delete ${this.#acknowledgedFile} to go on without the later changes.`;
      throw damaged(this.#journalFile, reason, `${restoreHint} ${salvage}`);
    }
    this.#journalBytes = journal.intactBytes;
    this.#isSettled = false;
    await this.#settle().catch((error) => {
      // A disk that takes no writes can still be read.
      if (!diskFaultOf(error)) throw error;
    });
    if (journal.tornBytes > 0) {
      this.#log.warn({ file: this.#journalFile, bytes: journal.tornBytes }, 'Dropped a half-written last record');
    }
    this.#compactAtBytes = await this.#compactionThreshold(snapshot);
  }

  async #settle(): Promise<void> {
    if (this.#isSettled) return;
    await settleJournal(this.#journalFile, this.#journalBytes);
    await syncFolder(path.dirname(this.#folder));
    this.#isSettled = true;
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

  async #append({ firstIndex, index: lastIndex, entries }: Group): Promise<Outcome> {
    try {
      await this.#settle();
    } catch (error) {
      return { kind: 'refused', ...obstacleOf(this.#journalFile, error) };
    }
    const record = encodeRecord({ firstIndex, lastIndex, entries });
    const outcome = await appendRecord(this.#journalFile, this.#journalBytes, record);
    if (outcome.kind === 'committed') {
      this.#journalBytes += Buffer.byteLength(record);
      this.#apply({ index: lastIndex, entries });
      markAcknowledged(this.#acknowledgedFile, lastIndex);
    } else this.#wantedRoomBytes = Math.min(leastRoomBytes + Buffer.byteLength(record), mostRoomBytes);
    return outcome;
  }

  async #compactIfDue(): Promise<void> {
    if (this.#journalBytes <= this.#compactAtBytes || this.#compaction) return;
    const [snapshot, coveredBytes] = [this.#everything(), this.#journalBytes];
    const saving = this.#save(snapshot);
    const shorten = async (): Promise<void> => {
      if (await saving) await this.#shorten(snapshot.index, coveredBytes);
    };
    // Writes wait for a small snapshot, so that on a tight disk they never have to share the room with it.
    if (coveredBytes <= mostBytesInTurn) return shorten();
    this.#saving = saving;
    this.#compaction = saving
      .then(() => this.#queue.inTurn(shorten))
      .finally(() => {
        this.#compaction = undefined;
      });
  }

  /** Says whether it is on the disk. */
  async #save(snapshot: Commit): Promise<boolean> {
    try {
      await writeSnapshot(this.#snapshotFile, snapshot);
      this.#compactAtBytes = await this.#compactionThreshold(snapshot);
      return true;
    } catch (error) {
      this.#log.warn({ reason: messageOf(error) }, 'Could not write a snapshot; the journal goes on growing');
      this.#compactAtBytes = this.#journalBytes + this.#compactionFloorBytes;
      return false;
    }
  }

  /** Keeps what was written while the snapshot was. */
  async #shorten(afterIndex: number, coveredBytes: number): Promise<void> {
    try {
      this.#journalBytes = await shortenJournal(this.#journalFile, afterIndex, coveredBytes, this.#journalBytes);
    } catch (error) {
      // Either journal may be in place now. Both are right, and only a load can tell which it is.
      this.#queue.failure = `cannot replace ${this.#journalFile} (${messageOf(error)})`;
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
