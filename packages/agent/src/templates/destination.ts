import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { systemCodeOf } from '@roost/shared/errors';
import { type FileTraits, readConfined, writeConfined } from '../runner/confined-files.ts';
import { withConfined } from '../runner/confined-path.ts';

/** 4 Mi characters of three bytes each. */
const mostBytes = 12 * 1024 * 1024;

/** Absent if there is no readable file, for whatever reason: writing one then works, or says what is wrong. */
export function readDestination(root: string, target: string): Promise<Buffer | undefined> {
  return readConfined(root, target, mostBytes).catch(() => undefined);
}

/** A file that is mounted alone must keep its inode, or the container would go on seeing the old content. */
export async function writeDestination(
  root: string,
  target: string,
  content: Buffer,
  traits: FileTraits,
  isMounted: boolean,
): Promise<void> {
  if (!(isMounted && (await overwrite(root, target, content, traits))))
    await writeConfined(root, target, content, traits);
}

/** False if no plain file is there. */
async function overwrite(root: string, target: string, content: Buffer, traits: FileTraits): Promise<boolean> {
  const { O_RDONLY, O_WRONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
  try {
    return await withConfined(root, target, {}, async (name) => {
      const held = await open(name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
      try {
        const stats = await held.stat();
        // A second link may be a file outside the allocation.
        if (!stats.isFile() || stats.nlink > 1) return false;
        // An agent that is not root cannot open even its own read-only file to write.
        await held.chmod(traits.mode | 0o200);
        const handle = await open(name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
        try {
          if ((await handle.stat()).ino !== stats.ino) return false;
          // Cut after the write, so that a reader never finds it empty.
          await handle.writeFile(content);
          await handle.truncate(content.length);
          await handle.sync();
        } finally {
          await Promise.all([handle.close(), held.chmod(traits.mode)]);
        }
        return true;
      } finally {
        await held.close();
      }
    });
  } catch (error) {
    if (['ENOENT', 'ELOOP'].includes(systemCodeOf(error) ?? '')) return false;
    throw error;
  }
}
