import { sortedByKey } from '../text-order.ts';
import { checkTextLength, Fault, limits } from './template-error.ts';

/** Go's integers are bigints and its floats are numbers, since they print and divide differently. */
export type Value = null | boolean | bigint | number | string | readonly Value[] | Dictionary | Struct;

export type Methods = Readonly<Record<string, (...args: Value[]) => Value>>;

export class Dictionary extends Map<string, Value> {
  /** What a missing key reads as. */
  zero: Value = null;
  methods: Methods = {};

  /** In the order in which Go ranges over a map and prints it. */
  sorted(): [string, Value][] {
    return sortedByKey(this);
  }
}

export interface Struct {
  /** For messages, such as "a service". */
  readonly noun: string;
  readonly fields: Readonly<Record<string, Value>>;
  readonly methods?: Methods;
  /** How it prints. It is also taken wherever a string is. */
  readonly text?: string;
}

export function isList(value: Value): value is readonly Value[] {
  return Array.isArray(value);
}

export function isStruct(value: Value): value is Struct {
  return typeof value === 'object' && value !== null && 'noun' in value;
}

export function stringDictionary(entries: Readonly<Record<string, string>>): Dictionary {
  return Object.assign(new Dictionary(Object.entries(entries)), { zero: '' });
}

export function unwrapped(value: Value): Value {
  return isStruct(value) ? (value.text ?? value) : value;
}

export function isTrue(value: Value): boolean {
  if (isList(value)) return value.length > 0;
  return value instanceof Dictionary ? value.size > 0 : Boolean(value);
}

/** Names a value's type, and never its content. */
export function nounOf(value: Value): string {
  if (value === null) return 'nil';
  if (isList(value)) return 'a list';
  if (value instanceof Dictionary) return 'a map';
  if (isStruct(value)) return value.noun;
  if (typeof value === 'bigint') return 'an integer';
  return typeof value === 'number' ? 'a float' : `a ${typeof value}`;
}

/** Comes before any walk of a whole value: a map can hold itself, and a list can double at each turn of a loop. */
export function checkWeight(value: Value): void {
  let weight = 0;
  const visit = (inner: Value, depth: number): void => {
    if (depth > limits.nesting) throw new Fault(`a value holds itself, or is nested more than ${limits.nesting} deep`);
    weight += typeof inner === 'string' ? Math.max(inner.length, 16) : 16;
    checkTextLength(weight);
    if (isList(inner)) for (const element of inner) visit(element, depth + 1);
    else if (inner instanceof Dictionary) for (const entry of inner) visit(entry, depth);
    else if (isStruct(inner)) visit(Object.values(inner.fields), depth);
  };
  visit(value, 0);
}

/** How much work it is to read a value's top level once, in steps. */
export function stepsFor(value: Value): number {
  if (typeof value === 'string') return value.length / 64;
  if (isList(value)) return value.length / 8;
  return value instanceof Dictionary ? value.size / 8 : 0;
}
