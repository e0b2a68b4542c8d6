import { open, rename } from 'node:fs/promises';
import path from 'node:path';

/** Replaces a file so that, even after a power cut, it holds either the old content or the new. */
export async function writeDurably(
  file: string,
  content: string | Iterable<string | Uint8Array>,
  mode = 0o600,
): Promise<void> {
  const temporary = `${file}.tmp`;
  const handle = await open(temporary, 'w', mode);
  try {
    for (const chunk of typeof content === 'string' ? [content] : content) await handle.writeFile(chunk);
    await handle.sync();
  } finally {
    await handle.close();
  }
  await rename(temporary, file);
  await syncFolder(path.dirname(file));
}

/** Makes the creation, renaming or removal of a file in the folder durable. */
export async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, 'r');
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}
