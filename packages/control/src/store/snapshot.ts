import { rm } from 'node:fs/promises';
import { RunningChecksum } from '@roost/shared/checksum';
import { wholeNumber } from '@roost/shared/data';
import { writeDurably } from '@roost/shared/durable-file';
import { durableJson } from '@roost/shared/durable-json';
import { Low } from 'lowdb';
import * as v from 'valibot';
import { damaged, entriesSchema, refuseNewerFormat, restoreHint, storeFormat } from './format.ts';
import type { Commit, Entry } from './store.ts';

/** Every record as of one index. A file that does not exist reads as index 0. */
export async function readSnapshot(file: string): Promise<Commit> {
  const database = open(file, { index: 0, entries: [] });
  await database.read();
  return { index: database.data.index, entries: database.data.entries };
}

export async function writeSnapshot(file: string, commit: Commit): Promise<void> {
  try {
    await open(file, commit).write();
  } catch (error) {
    // On a full disk, the journal needs the room that the half-written copy takes.
    await rm(`${file}.tmp`, { force: true });
    throw error;
  }
}

const snapshotSchema = v.object({
  format: v.literal(storeFormat),
  checksum: v.string(),
  index: wholeNumber,
  entries: entriesSchema,
});

function open(file: string, commit: Commit): Low<Commit> {
  const adapter = durableJson(file, (content) => parse(file, content), restoreHint);
  // In pieces, so that a large one holds up nothing else, and is never whole in memory.
  return new Low({ ...adapter, write: (data) => writeDurably(file, textOf(data)) }, commit);
}

function* textOf({ index, entries }: Commit): Iterable<string | Uint8Array> {
  yield `{"format":${storeFormat},"index":${index},"entries":[`;
  const checksum = new RunningChecksum().add(`[${index},[`);
  for (const piece of piecesOf(entries)) {
    checksum.add(piece);
    yield piece;
  }
  yield `],"checksum":"${checksum.add(']]').end()}"}`;
}

const pieceLength = 128 * 1024;

/** What stands between the brackets of their JSON. */
function* piecesOf(entries: readonly Entry[]): Iterable<Uint8Array> {
  let text = '';
  for (const [at, entry] of entries.entries()) {
    text += `${at > 0 ? ',' : ''}${JSON.stringify(entry)}`;
    if (text.length < pieceLength && at < entries.length - 1) continue;
    yield Buffer.from(text);
    text = '';
  }
}

function parse(file: string, content: unknown): Commit {
  refuseNewerFormat(file, content);
  if (!v.is(snapshotSchema, content)) throw damaged(file, "it is not a snapshot of a server's state");
  if (content.checksum !== checksumOfCommit(content)) throw damaged(file, 'its content does not match its checksum');
  return content;
}

function checksumOfCommit({ index, entries }: Commit): string {
  const checksum = new RunningChecksum().add(`[${index},[`);
  for (const piece of piecesOf(entries)) checksum.add(piece);
  return checksum.add(']]').end();
}
