import { posix } from 'node:path';

// What HCL's functions, templates and manifests all take from Go's standard library.

export const monthNames = 'January February March April May June July August September October November December'.split(
  ' ',
);
export const weekdayNames = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

/** In the standard alphabet, with padding. Node's own decoder skips whatever it does not understand. */
export function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text);
}

/** Unlike Node's `normalize`, it drops a final slash. */
export function cleanPath(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, '');
}

export function baseNameOf(path: string): string {
  return posix.basename(path) || (path === '' ? '.' : '/');
}

/** Of "a/b/" it is "a/b". */
export function dirNameOf(path: string): string {
  return cleanPath(path.slice(0, path.lastIndexOf('/') + 1));
}

/** One character's bytes, as a URL's query has them. */
export function queryEscapeOf(bytes: Buffer): string {
  return bytes[0] === 0x20 ? '+' : bytes.toString('hex').toUpperCase().replace(/../g, '%$&');
}

/** "<" is `\u003c`. */
export function unicodeEscapeOf(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
