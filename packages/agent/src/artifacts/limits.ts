import { RoostError } from '@roost/shared/errors';

export interface Limits {
  /** For the download, and again for what it unpacks to. */
  readonly bytes: number;
  readonly entries: number;
  readonly deadlineMs: number;
}

export const usualLimits: Limits = { bytes: 20 * 1024 ** 3, entries: 100_000, deadlineMs: 30 * 60_000 };

export async function* capped(chunks: AsyncIterable<Buffer>, maxBytes: number, what: string): AsyncIterable<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw tooLarge(what, maxBytes);
    yield chunk;
  }
}

export function tooLarge(what: string, maxBytes: number): RoostError {
  return new RoostError('too-large', `${what} is over the limit of ${Math.ceil(maxBytes / 1024 ** 2)} MiB`);
}
