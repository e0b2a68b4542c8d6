import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { maxArchiveBytes } from '@roost/control/snapshot/archive';
import { decodeSnapshot, type Snapshot } from '@roost/control/snapshot/snapshot';
import { messageOf, RoostError } from '@roost/shared/errors';

/** Reads and verifies a whole snapshot. One byte past the limit is enough to refuse a larger file. */
export async function readSnapshotFile(file: string): Promise<{ bytes: Buffer; snapshot: Snapshot }> {
  const bytes = await buffer(createReadStream(file, { end: maxArchiveBytes })).catch((cause) => {
    throw new RoostError('invalid', `Cannot read ${file}: ${messageOf(cause)}.`, { cause });
  });
  const snapshot = await decodeSnapshot(bytes).catch((cause) => {
    if (!(cause instanceof RoostError)) throw cause;
    throw new RoostError(cause.code, `${file}: ${cause.message}`, { hint: cause.hint, cause });
  });
  return { bytes, snapshot };
}
