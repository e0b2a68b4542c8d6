import { RoostError } from '@roost/shared/errors';
import { itemSize, maxDepth, maxValueSize } from './limits.ts';
import { compareNumbers, formatNumber, isWhole, type NumberValue, parseNumber } from './number.ts';

export { type NumberValue, numberValue } from './number.ts';

/**
 * Build values with the constructors below, which keep the order and enforce the limits.
 * Whatever fails here throws a RoostError without a place; `at` in place.ts adds one.
 */
export type Value = NullValue | BoolValue | NumberValue | StringValue | Sequence | Mapping;

export interface NullValue {
  readonly kind: 'null';
}

export interface BoolValue {
  readonly kind: 'bool';
  readonly value: boolean;
}

export interface StringValue {
  readonly kind: 'string';
  readonly value: string;
}

/** The items of a list or set share one type (see `unifyValues` in types.ts); those of a tuple need not. */
export interface Sequence extends Measured {
  readonly kind: 'tuple' | 'list' | 'set';
  readonly items: readonly Value[];
}

/** Entries are sorted by key. The values of a map share one type; those of an object need not. */
export interface Mapping extends Measured {
  readonly kind: 'object' | 'map';
  readonly entries: ReadonlyMap<string, Value>;
}

interface Measured {
  /** As if written out in full, so that a part shared twice counts twice. */
  readonly size: number;
  readonly depth: number;
}

export const nullValue: NullValue = { kind: 'null' };

export function boolValue(value: boolean): BoolValue {
  return { kind: 'bool', value };
}

/** Like cty, keeps text in Unicode's composed form. */
export function stringValue(value: string): StringValue {
  checkSize(value.length);
  // Normalizing takes quadratic time on a run of accents, and no real text has a long one.
  return { kind: 'string', value: /\p{M}{32}/u.test(value) ? value : value.normalize('NFC') };
}

export function tupleValue(items: readonly Value[]): Sequence {
  return { kind: 'tuple', items, ...measure(items, 0) };
}

export function listValue(items: readonly Value[]): Sequence {
  return { kind: 'list', items, ...measure(items, 0) };
}

/** Sorts the items and drops repeats. */
export function setValue(items: readonly Value[]): Sequence {
  measure(items, 0);
  const distinct = new Map(items.map((item) => [fingerprint(item), item]));
  const sorted = [...distinct].sort(compareSetItems).map(([, item]) => item);
  return { kind: 'set', items: sorted, ...measure(sorted, 0) };
}

/** The last of several entries with one key wins. */
export function objectValue(entries: Iterable<readonly [string, Value]>): Mapping {
  const sorted = new Map([...entries].sort(([a], [b]) => compareStrings(a, b)));
  let keysSize = 0;
  for (const key of sorted.keys()) keysSize += key.length;
  return { kind: 'object', entries: sorted, ...measure(sorted.values(), keysSize) };
}

export function mapValue(entries: Iterable<readonly [string, Value]>): Mapping {
  return { ...objectValue(entries), kind: 'map' };
}

export function isSequence(value: Value): value is Sequence {
  return value.kind === 'tuple' || value.kind === 'list' || value.kind === 'set';
}

export function isMapping(value: Value): value is Mapping {
  return value.kind === 'object' || value.kind === 'map';
}

/** Numbers and bools convert. */
export function asString(value: Value): string {
  if (value.kind === 'string') return value.value;
  if (value.kind === 'number') return formatNumber(value);
  if (value.kind === 'bool') return String(value.value);
  throw mismatch('a string', value);
}

/** A string that spells a number converts. */
export function asExactNumber(value: Value): NumberValue {
  const number = value.kind === 'string' ? parseNumber(value.value) : value;
  if (number?.kind !== 'number') throw mismatch('a number', value);
  return number;
}

export function asNumber(value: Value): number {
  return asExactNumber(value).value;
}

export function asInteger(value: Value): number {
  const number = asExactNumber(value);
  if (!isWhole(number)) throw new RoostError('invalid', 'Expected a whole number, but this has a fraction.');
  return number.value;
}

/** The strings "true", "false", "1" and "0" convert. */
export function asBool(value: Value): boolean {
  if (value.kind === 'bool') return value.value;
  if (value.kind === 'string' && ['true', '1'].includes(value.value)) return true;
  if (value.kind === 'string' && ['false', '0'].includes(value.value)) return false;
  throw mismatch('true or false', value);
}

export function asItems(value: Value): readonly Value[] {
  if (!isSequence(value)) throw mismatch('a list', value);
  return value.items;
}

export function asEntries(value: Value): ReadonlyMap<string, Value> {
  if (!isMapping(value)) throw mismatch('a map', value);
  return value.entries;
}

/** Names only the kind of what was found, since the value may be a secret. */
export function mismatch(expected: string, found: Value): RoostError {
  const isRuntimeName = found.kind === 'string' && found.value.startsWith('${');
  const hint = isRuntimeName
    ? 'A name that is not defined in the file stays text until the task runs. Write a variable as var.NAME or local.NAME.'
    : undefined;
  return new RoostError('invalid', `Expected ${expected}, but this is ${describe(found)}.`, { hint });
}

/** "a string", "an object", "null". */
export function describe(value: Value): string {
  if (value.kind === 'null') return 'null';
  return value.kind === 'object' ? 'an object' : `a ${value.kind}`;
}

/** HCL's `==`, which converts nothing: 1 is not "1", and a list is not a tuple. */
export function equals(a: Value, b: Value): boolean {
  return a.kind === b.kind && fingerprint(a) === fingerprint(b);
}

/** Text that is the same for two values exactly when they are equal. */
export function fingerprint(value: Value): string {
  if (value.kind === 'null') return '~';
  if (value.kind === 'string') return JSON.stringify(value.value);
  if (isSequence(value)) return `${value.kind}[${value.items.map((item) => `${fingerprint(item)};`).join('')}]`;
  if (!isMapping(value)) return asString(value);
  const entries = [...value.entries].map(([key, item]) => `${JSON.stringify(key)}:${fingerprint(item)};`);
  return `${value.kind}{${entries.join('')}}`;
}

/** By code point, as Go compares bytes. JavaScript's own order puts an emoji before U+FFFD. */
export function compareStrings(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a.charCodeAt(index) === b.charCodeAt(index)) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}

/** Roughly the characters that it takes to write the value out. */
export function sizeOf(value: Value): number {
  if (value.kind === 'string') return value.value.length;
  if (value.kind === 'number') return 1 + Math.abs(value.exponent);
  return 'size' in value ? value.size : 1;
}

/** Call before building something whose size is known, so that it is refused before it takes memory. */
export function checkSize(size: number): void {
  if (size <= maxValueSize) return;
  throw new RoostError('too-large', 'This value is too large.', {
    hint: `A value may hold ${maxValueSize} characters or ${maxValueSize / itemSize} items.`,
  });
}

function measure(items: Iterable<Value>, keysSize: number): Measured {
  let size = keysSize;
  let depth = 1;
  for (const item of items) {
    size += itemSize + sizeOf(item);
    if ('depth' in item) depth = Math.max(depth, item.depth + 1);
  }
  checkSize(size);
  if (depth > maxDepth)
    throw new RoostError('too-large', `This value is nested more than ${maxDepth} levels deep.`, {
      hint: 'Flatten it.',
    });
  return { size, depth };
}

function compareSetItems([printA, a]: [string, Value], [printB, b]: [string, Value]): number {
  if (a.kind === 'number' && b.kind === 'number') return compareNumbers(a, b);
  if (a.kind === 'string' && b.kind === 'string') return compareStrings(a.value, b.value);
  return compareStrings(printA, printB);
}
