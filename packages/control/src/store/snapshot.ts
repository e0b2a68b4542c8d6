import { rm } from 'node:fs/promises';
import { checksumOf } from '@roost/shared/checksum';
import { wholeNumber } from '@roost/shared/data';
import { durableJson } from '@roost/shared/durable-json';
import { Low } from 'lowdb';
import * as v from 'valibot';
import { damaged, entriesSchema, refuseNewerFormat, restoreHint, storeFormat } from './format.ts';
import type { Commit } from './store.ts';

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

interface Snapshot extends Commit {
  readonly format: number;
  readonly checksum: string;
}

const snapshotSchema = v.object({
  format: v.literal(storeFormat),
  checksum: v.string(),
  index: wholeNumber,
  entries: entriesSchema,
});

function open(file: string, commit: Commit): Low<Snapshot> {
  const adapter = durableJson(file, (content) => parse(file, content), restoreHint);
  return new Low(adapter, { format: storeFormat, checksum: checksumOfCommit(commit), ...commit });
}

function parse(file: string, content: unknown): Snapshot {
  refuseNewerFormat(file, content);
  if (!v.is(snapshotSchema, content)) throw damaged(file, "it is not a snapshot of a server's state");
  if (content.checksum !== checksumOfCommit(content)) throw damaged(file, 'its content does not match its checksum');
  return content;
}

function checksumOfCommit({ index, entries }: Commit): string {
  return checksumOf(JSON.stringify([index, entries]));
}
