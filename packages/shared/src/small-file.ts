import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { RoostError } from './errors.ts';

/** Of a certificate, a key, a Docker config.json or a seccomp profile. docs/limits.md states it. */
export const maxSmallFileBytes = 1024 * 1024;

/** Reads a file that a setting names, in UTF-8 or in UTF-16 with a byte order mark, and drops that mark. */
export function readSmallText(file: string): string {
  const bytes = readRegularFile(file, maxSmallFileBytes);
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

/**
 * Never waits, as opening a pipe would, and never trusts a size, since files under /proc have none. What the system
 * refuses is thrown as Node throws it.
 */
export function readRegularFile(file: string, maxBytes: number): Buffer {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  try {
    if (file !== '/dev/null' && !fstatSync(descriptor).isFile()) {
      throw new RoostError('invalid', 'it is not a regular file');
    }
    const chunks: Buffer[] = [];
    for (let sizeBytes = 0; sizeBytes <= maxBytes; ) {
      const chunk = Buffer.allocUnsafe(64 * 1024);
      const length = readSync(descriptor, chunk);
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(chunk.subarray(0, length));
      sizeBytes += length;
    }
    throw new RoostError('too-large', `it is larger than the limit of ${Math.floor(maxBytes / 2 ** 20)} MiB`);
  } finally {
    closeSync(descriptor);
  }
}

/** Notepad and PowerShell save UTF-16, and mark it. */
export function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}
