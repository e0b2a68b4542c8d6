import { RoostError } from '@roost/shared/errors';
import { encodingOf } from '@roost/shared/small-file';
import { maxFileBytes } from './limits.ts';
import { errorAt, type Source } from './place.ts';

/** Reads UTF-8, and UTF-16 with a byte order mark, as Notepad and PowerShell save it. */
export function decodeFile(bytes: Uint8Array, file: string): string {
  checkFileSize(bytes.length, file);
  const encoding = encodingOf(bytes);
  const hint = 'Save the file as UTF-8.';
  const text = new TextDecoder(encoding).decode(bytes);
  const refuse = (start: number, message: string): RoostError =>
    errorAt({ source: { file, text }, start, end: start + 1 }, message, hint);
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw refuse(text.indexOf('\uFFFD'), `This file has bytes that are not valid ${encoding.toUpperCase()}.`);
  }
  if (text.includes('\0')) throw refuse(text.indexOf('\0'), 'This file has zero bytes in it, so it is not UTF-8 text.');
  return text;
}

/** Drops a byte order mark and the CR of each CRLF. In a text with no LF, each CR ends a line. */
export function sourceOf(text: string, file: string): Source {
  checkFileSize(Buffer.byteLength(text), file);
  return { file, text: text.replace(/^\uFEFF/, '').replaceAll(text.includes('\n') ? '\r\n' : '\r', '\n') };
}

function checkFileSize(sizeBytes: number, file: string): void {
  if (sizeBytes <= maxFileBytes) return;
  throw new RoostError('too-large', `${file} is larger than the limit of ${maxFileBytes / 1024 / 1024} MiB.`, {
    hint: 'Keep large content in an image or a volume.',
  });
}
