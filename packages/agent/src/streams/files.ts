import type { Stats } from 'node:fs';
import { type FileHandle, lstat, realpath } from 'node:fs/promises';
import path from 'node:path';
import type { Clock } from '@roost/shared/clock';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import type { FileFacts } from '@roost/shared/stream-answers';
import type { RequestOf } from '@roost/shared/stream-requests';
import { changesIn } from '../drivers/raw-exec/folder-watch.ts';
import { listConfined, openConfined } from '../runner/confined-files.ts';
import { withConfined } from '../runner/confined-path.ts';

const chunkBytes = 64 * 1024;

export async function statFile(root: string, given: string): Promise<FileFacts> {
  const look = async (name: string): Promise<FileFacts> => {
    await refuseSecret(root, name, given);
    return factsOf(path.basename(given) || '/', await lstat(name));
  };
  return withConfined(root, relative(given), { followsLastLink: true }, look).catch(explaining(given));
}

export async function listFiles(root: string, given: string): Promise<FileFacts[]> {
  await statFile(root, given);
  const entries = await listConfined(root, relative(given)).catch(explaining(given));
  return entries.map(({ name, stats }) => factsOf(name, stats));
}

/** Following starts over when the file is cut short or replaced, and ends when it is deleted. */
export async function* readFile(
  root: string,
  request: RequestOf<'read-file'>,
  clock: Clock,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const { path: given, origin, offsetBytes } = request;
  let file = await openFile(root, given);
  try {
    const { size } = await file.stat();
    let position = origin === 'start' ? Math.min(offsetBytes, size) : Math.max(0, size - offsetBytes);
    let leftBytes = request.limitBytes ?? Infinity;
    const readOn = async function* (): AsyncGenerator<Uint8Array> {
      while (leftBytes > 0) {
        const { buffer, bytesRead } = await file.read({
          buffer: Buffer.alloc(Math.min(chunkBytes, leftBytes)),
          position,
        });
        if (bytesRead === 0) return;
        position += bytesRead;
        leftBytes -= bytesRead;
        yield buffer.subarray(0, bytesRead);
      }
    };
    if (!request.follow) return yield* readOn();

    for await (const _ of changesIn([path.dirname(await realpath(nameOf(file)))], clock, signal)) {
      const held = await file.stat();
      if (held.size < position) position = 0;
      yield* readOn();
      const latest = leftBytes > 0 ? await openFile(root, given).catch(unlessGone) : undefined;
      if (!latest) return;
      const earlier = file;
      file = latest;
      await earlier.close();
      if ((await latest.stat()).ino !== held.ino) position = 0;
    }
  } finally {
    await file.close();
  }
}

/** Judges the file that is open, and not its name, which a task could point elsewhere meanwhile. */
async function openFile(root: string, given: string): Promise<FileHandle> {
  const file = await openConfined(root, relative(given)).catch(explaining(given));
  try {
    await refuseSecret(root, nameOf(file), given);
    return file;
  } catch (error) {
    await file.close();
    return explaining(given)(error);
  }
}

function nameOf(file: FileHandle): string {
  return `/proc/self/fd/${file.fd}`;
}

async function refuseSecret(root: string, name: string, given: string): Promise<void> {
  const [owner, folder] = path.relative(await realpath(root), await realpath(name)).split('/');
  if (owner === 'alloc' || folder !== 'secrets') return;
  throw new RoostError('forbidden', `Cannot read ${JSON.stringify(given)}: a task's secrets folder is closed.`);
}

function relative(given: string): string {
  return given.replace(/^\/+/, '');
}

function factsOf(name: string, { mode, size, mtimeMs }: Stats): FileFacts {
  return { name, mode, sizeBytes: size, modifiedAtMs: Math.round(mtimeMs) };
}

function explaining(given: string): (error: unknown) => never {
  const quoted = JSON.stringify(given.slice(0, 200));
  return (cause) => {
    switch (systemCodeOf(cause)) {
      case 'ENOENT':
      case 'ENAMETOOLONG':
        throw new RoostError('not-found', `${quoted}: no such file or directory in this allocation.`, { cause });
      case 'ENOTDIR':
        throw new RoostError('invalid', `${quoted} takes a file for a folder.`, { cause });
      case 'EACCES':
        throw new RoostError('forbidden', `The agent's user may not read ${quoted}.`, { cause });
      default:
        throw cause;
    }
  };
}

function unlessGone(error: unknown): undefined {
  if (!(error instanceof RoostError && error.code === 'not-found')) throw error;
  return undefined;
}
