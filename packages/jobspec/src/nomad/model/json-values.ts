import { type Json, type JsonObject, ownValue } from '@roost/shared/data';
import { limits } from './limits.ts';

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is readonly Json[] {
  return Array.isArray(value);
}

/**
 * Whether a value asks for nothing beyond the default, which is Go's zero value unless one is given.
 * A block counts even when empty, since `vault {}` asks for a token, unless Nomad fills that block in itself.
 */
export function isDefault(value: Json | undefined, byDefault?: Json): boolean {
  if (value === undefined || value === null || value === '') return true;
  if (isList(value)) return value.length === 0 || (isList(byDefault) && isSameList(value, byDefault));
  if (!isObject(value)) return byDefault === undefined ? !value : value === byDefault;
  return isObject(byDefault) && Object.entries(value).every(([key, part]) => isDefault(part, ownValue(byDefault, key)));
}

function isSameList(a: readonly Json[], b: readonly Json[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

export function isTooDeep(value: Json | undefined, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth >= limits.nesting || Object.values(value).some((part) => isTooDeep(part, depth + 1));
}

/** A copy that is the same whether a client sends its unset fields as null or leaves them out. */
export function withoutNulls(value: Json): Json {
  if (isList(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, part]) =>
      part === null || part === undefined ? [] : [[key, withoutNulls(part)]],
    ),
  );
}
