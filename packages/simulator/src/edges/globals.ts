import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import util from 'node:util';
import { present } from './present.ts';

/** Puts what Node offers of chance and of turns under the seed's control, for the rest of this process. */
export function replaceGlobals(): void {
  Math.random = () => present().random.fraction();
  Object.assign(crypto, {
    randomUUID: () => present().random.uuid(),
    randomBytes: (count: number) => Buffer.from(present().random.hex(2 * count), 'hex'),
  });
  Object.assign(globalThis, {
    setImmediate: (callback: () => void) => present().timeline.after(0, callback),
    clearImmediate: (cancel?: () => void) => cancel?.(),
  });
  const general = util.isDeepStrictEqual;
  Object.assign(util, { isDeepStrictEqual: (a: unknown, b: unknown) => isSame(a, b, general) });
  syncBuiltinESMExports();
}

/** Node's answer, several times sooner for plain data. */
function isSame(a: unknown, b: unknown, general: (a: unknown, b: unknown) => boolean): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, at) => isSame(item, b[at], general));
  if (a.constructor !== Object || b.constructor !== Object) return general(a, b);
  const [left, right] = [a as Record<string, unknown>, b as Record<string, unknown>];
  let keys = 0;
  for (const key in left) {
    keys++;
    if (!isSame(left[key], right[key], general) || (left[key] === undefined && !(key in right))) return false;
  }
  return keys === Object.keys(right).length;
}
