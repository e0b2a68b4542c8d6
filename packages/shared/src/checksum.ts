import { createHash } from 'node:crypto';

export const checksumLength = 16;

/** Finds damage. It is no defence against someone who can write to the file. */
export function checksumOf(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex').slice(0, checksumLength);
}
