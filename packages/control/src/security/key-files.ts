import { readFile } from 'node:fs/promises';
import { writeDurably } from '@roost/shared/durable-file';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';

export async function readKeyFile(file: string): Promise<string | undefined> {
  try {
    return await readFile(file, 'utf8');
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined;
    throw unusable('read', file, error);
  }
}

/** Leaves the disk alone when the file is right already. */
export async function keepKeyFile(file: string, content: string, mode = 0o600): Promise<void> {
  if ((await readKeyFile(file)) === content) return;
  await writeDurably(file, content, mode).catch((error) => {
    throw unusable('write', file, error);
  });
}

function unusable(verb: string, file: string, error: unknown): RoostError {
  return new RoostError('unavailable', `Cannot ${verb} ${file}: ${messageOf(error)}.`, {
    hint: 'Check that the disk has room, and that this user owns the data directory.',
    cause: error,
  });
}
