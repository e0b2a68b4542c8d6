import { isUtf8 } from 'node:buffer';

/**
 * Go's strings hold any bytes, and `base64Decode` is how people put a binary key into a file. Where bytes are not
 * UTF-8, each one above 127 is carried as a lone surrogate, which `bytesOf` turns back.
 */
export function textOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0)));
}

export function bytesOf(text: string): Buffer {
  const runs = text.split(/([\udc80-\udcff]+)/u);
  return Buffer.concat(runs.map((run, at) => Buffer.from(run, at % 2 === 1 ? 'latin1' : 'utf8')));
}
