import { open, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { diskFaultOf } from './disk-fault.ts';
import { systemCodeOf } from './errors.ts';

/** Replaces a file so that, even after a power cut, it holds either the old content or the new. */
export async function writeDurably(
  file: string,
  content: string | Iterable<string | Uint8Array>,
  mode = 0o600,
): Promise<void> {
  const temporary = `${file}.tmp`;
  try {
    const handle = await open(temporary, 'w', mode);
    try {
      for (const chunk of typeof content === 'string' ? [content] : content) await handle.writeFile(chunk);
      await handle.sync();
    } finally {
      await handle.close();
    }
    await rename(temporary, file);
    await syncFolder(path.dirname(file));
  } catch (error) {
    // On a full disk, other files need the room that the half-written copy takes.
    await Promise.allSettled([rm(temporary)]);
    const fault = diskFaultOf(error);
    if (!fault) throw error;
    const explained = new Error(`Cannot write ${file}: ${fault.cause}. ${fault.fix}`, { cause: error });
    throw Object.assign(explained, { code: systemCodeOf(error) });
  }
}

/** Makes the creation, renaming or removal of a file in the folder durable. */
export function syncFolder(folder: string): Promise<void> {
  return syncFile(folder);
}

/** Makes durable what something else has written, such as a copy or an unpacked archive. */
export async function syncFile(file: string): Promise<void> {
  const handle = await open(file, 'r');
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}
