import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { checksumOf } from '@roost/shared/checksum';

/**
 * The index of the last change that was acknowledged, or 0 if that is not known. Without it, a journal that has lost
 * its end looks just like one whose last write never finished.
 */
export async function readAcknowledged(file: string): Promise<number> {
  const text = await readFile(file, 'latin1').catch(() => '');
  const index = Number.parseInt(text, 10);
  return text.startsWith(lineOf(index)) ? index : 0;
}

/**
 * Call once the journal is synced. This write is not synced and may fail, since a mark that is behind, torn or absent
 * only proves less. It is in place and of one length, so that it needs no room.
 */
export function markAcknowledged(file: string, index: number): void {
  try {
    const descriptor = openSync(file, constants.O_WRONLY | constants.O_CREAT, 0o600);
    try {
      writeSync(descriptor, lineOf(index));
    } finally {
      closeSync(descriptor);
    }
  } catch {
    // The next commit tries again.
  }
}

function lineOf(index: number): string {
  const digits = String(index).padStart(16, '0');
  return `${digits} ${checksumOf(digits)}\n`;
}
