import { open, readFile, stat } from 'node:fs/promises';
import { RoostError } from './errors.ts';

const headBytes = 256;
/** Every format begins so, now and later: a JSON object, a journal's first record, or a join token. */
const declaration = /^[^{]*\{\s*"format"\s*:\s*(\d+)|^\s*roost(\d+)\./;

/**
 * Goes before anything is written or started. A directory with one newer file is a newer Roost's as a whole, and that
 * file may have any shape or checksum, so its own reader might take it for damaged and replace it.
 */
export async function refuseNewerFiles(formatsByFile: Iterable<readonly [file: string, known: number]>): Promise<void> {
  for (const [file, known] of formatsByFile) {
    // What is missing or cannot be read is for the file's own reader to explain.
    const found = await formatDeclaredIn(file).catch(() => undefined);
    if (found === undefined || found <= known) continue;
    throw new RoostError(
      'unsupported',
      `${file} has format ${found}, from a newer Roost. This one reads up to format ${known}.`,
      {
        hint: 'Nothing was changed. Run the newer Roost again, or restore a backup from before the upgrade.',
      },
    );
  }
}

async function formatDeclaredIn(file: string): Promise<number | undefined> {
  if (!(await stat(file)).isFile()) return undefined;
  const handle = await open(file);
  const { buffer, bytesRead } = await handle
    .read(Buffer.alloc(headBytes), 0, headBytes, 0)
    .finally(() => handle.close());
  const head = buffer.toString('utf8', 0, bytesRead);
  const [, inJson, inToken] = declaration.exec(head) ?? [];
  if (inJson ?? inToken) return Number(inJson ?? inToken);
  if (!head.trimStart().startsWith('{')) return undefined;
  // A tool may have sorted the keys.
  const { format } = JSON.parse((await readFile(file, 'utf8')).trim());
  return typeof format === 'number' ? format : undefined;
}
