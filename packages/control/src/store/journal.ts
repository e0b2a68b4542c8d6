import { randomBytes } from 'node:crypto';
import { closeSync, constants, createReadStream, fdatasync, openSync, writeFileSync } from 'node:fs';
import { type FileHandle, open, readFile } from 'node:fs/promises';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { checksumLength, checksumOf } from '@roost/shared/checksum';
import { type Data, wholeNumber } from '@roost/shared/data';
import { diskFaultOf, fileProblemOf } from '@roost/shared/disk-fault';
import { syncFolder, writeDurably } from '@roost/shared/durable-file';
import { systemCodeOf } from '@roost/shared/errors';
import * as v from 'valibot';
import { damaged, entriesSchema, refuseNewerFormat, restoreHint, storeFormat } from './format.ts';
import type { Obstacle, Outcome } from './store.ts';

/** A header and then batches, each a record: a separator, a checksum, a space, JSON and a newline. */
export interface Journal {
  /** The index of the snapshot that it continues. */
  readonly afterIndex: number;
  readonly batches: readonly Batch[];
  readonly intactBytes: number;
  readonly tornBytes: number;
}

const headerSchema = v.object({ format: v.literal(storeFormat), afterIndex: wholeNumber });

/** The commits that shared a trip to the disk. They are one record, so a power cut can tear only the last record. */
const batchSchema = v.object({ firstIndex: wholeNumber, lastIndex: wholeNumber, entries: entriesSchema });
export type Batch = Data<typeof batchSchema>;

/** JSON holds neither of these raw. With both, one damaged byte cannot pass two records off as one torn record. */
const separator = '\x1e';
const newline = '\n';
/** The file is opened for each write, and never created: writes to a journal that someone has deleted must fail. */
const appending = constants.O_WRONLY | constants.O_APPEND;

export async function readJournal(file: string): Promise<Journal | undefined> {
  try {
    return parseJournal(file, await readFile(file));
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined;
    if (systemCodeOf(error) === 'EISDIR') throw damaged(file, fileProblemOf(error));
    throw error;
  }
}

/** Replaces the journal with an empty one. */
export async function startJournal(file: string, afterIndex: number): Promise<Journal> {
  return { afterIndex, batches: [], intactBytes: await writeJournal(file, afterIndex, new Uint8Array()), tornBytes: 0 };
}

/** Replaces the journal with one that has only its records between two offsets. Gives the new size. */
export async function shortenJournal(file: string, afterIndex: number, start: number, end: number): Promise<number> {
  // In one read, since commits wait for this and each read costs a turn of a busy event loop.
  const range = { start, end: end - 1, highWaterMark: end - start };
  const kept = end > start ? await buffer(createReadStream(file, range)) : new Uint8Array();
  if (kept.length < end - start) throw new Error('it has been cut short');
  return writeJournal(file, afterIndex, kept);
}

async function writeJournal(file: string, afterIndex: number, records: Uint8Array): Promise<number> {
  const header = encodeRecord({ format: storeFormat, afterIndex });
  await writeDurably(file, [header, records]);
  return header.length + records.length;
}

/** Drops a torn tail, and makes the rest durable: a process that was killed may not have synced what it wrote. */
export async function settleJournal(file: string, intactBytes: number): Promise<void> {
  await withJournal(file, (handle) => cut(handle, intactBytes));
  await syncFolder(path.dirname(file));
}

/**
 * Adds a record to a journal of `sizeBytes`. If that fails, takes back whatever part of it was written. Only the sync
 * is awaited: each wait costs a whole turn of a busy event loop, and every read waits for the commit before it.
 */
export async function appendRecord(file: string, sizeBytes: number, record: string): Promise<Outcome> {
  let isTouched = false;
  try {
    const descriptor = openSync(file, appending);
    try {
      isTouched = true;
      writeFileSync(descriptor, record);
      await promisify(fdatasync)(descriptor);
    } finally {
      closeSync(descriptor);
    }
    return { kind: 'committed' };
  } catch (error) {
    const obstacle = obstacleOf(file, error);
    if (!isTouched) return { kind: 'refused', ...obstacle };
    return withJournal(file, (handle) => cut(handle, sizeBytes)).then(
      () => ({ kind: 'refused', ...obstacle }),
      () => ({ kind: 'unknown', ...obstacle }),
    );
  }
}

/** Adds filler and takes it back. A crash in between leaves what reads as a torn record. Throws if there is no room. */
export function tryRoom(file: string, sizeBytes: number, roomBytes: number): Promise<void> {
  return withJournal(file, async (handle) => {
    try {
      await handle.appendFile(randomBytes(Math.ceil(roomBytes / 2)).toString('hex'));
      await handle.datasync();
    } finally {
      await cut(handle, sizeBytes);
    }
  });
}

export function obstacleOf(file: string, error: unknown): Obstacle {
  const fix = diskFaultOf(error)?.fix;
  return {
    reason: `cannot write to ${file} (${fileProblemOf(error)})`,
    fix: fix && `${fix} Tasks keep running, and the server takes changes again by itself.`,
  };
}

export function encodeRecord(content: Batch | Data<typeof headerSchema>): string {
  const json = JSON.stringify(content);
  return `${prefixOf(json)}${json}${newline}`;
}

function prefixOf(json: string | Uint8Array): string {
  return `${separator}${checksumOf(json)} `;
}

function parseJournal(file: string, bytes: Buffer): Journal {
  const header = decodeRecord(bytes, 0);
  refuseNewerFormat(file, header?.content);
  if (!header || !v.is(headerSchema, header.content)) throw damaged(file, 'its first record is damaged');
  const batches: Batch[] = [];
  let offset = header.end;
  for (let record = decodeRecord(bytes, offset); record; record = decodeRecord(bytes, offset)) {
    if (!v.is(batchSchema, record.content)) throw damaged(file, `the record at byte ${offset} is of an unknown kind`);
    batches.push(record.content);
    offset = record.end;
  }
  const tail = bytes.subarray(offset);
  if (tail.includes(separator, 1) || tail.subarray(0, -1).includes(newline)) {
    const salvage = `Or keep a copy of the file, cut it to ${offset} bytes and delete "acknowledged" beside it, which loses every later change.`;
    throw damaged(file, `the record at byte ${offset} is damaged, and more follows it`, `${restoreHint} ${salvage}`);
  }
  return { afterIndex: header.content.afterIndex, batches, intactBytes: offset, tornBytes: tail.length };
}

function decodeRecord(bytes: Buffer, start: number): { content: unknown; end: number } | undefined {
  const jsonStart = start + separator.length + checksumLength + ' '.length;
  const jsonEnd = bytes.indexOf(newline, jsonStart);
  if (jsonEnd < 0) return undefined;
  const json = bytes.subarray(jsonStart, jsonEnd);
  if (bytes.toString('latin1', start, jsonStart) !== prefixOf(json)) return undefined;
  return { content: JSON.parse(json.toString()), end: jsonEnd + newline.length };
}

async function cut(handle: FileHandle, sizeBytes: number): Promise<void> {
  if ((await handle.stat()).size > sizeBytes) await handle.truncate(sizeBytes);
  await handle.datasync();
}

async function withJournal(file: string, use: (handle: FileHandle) => Promise<void>): Promise<void> {
  const handle = await open(file, appending);
  try {
    await use(handle);
  } finally {
    await handle.close();
  }
}
