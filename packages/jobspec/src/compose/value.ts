import type { Json } from '@roost/shared/data';
import type { Range } from '../hcl/place.ts';

/** A piece of a Compose file that remembers where it was written, through aliases, merges and rewriting. */
export type Value = {
  /** Its key, or in a list the item itself. */
  readonly at: Range;
  readonly tag?: 'reset' | 'override';
} & (
  | { readonly kind: 'null' }
  | {
      readonly kind: 'text';
      readonly text: string;
      /** Written without quotes, which matters to a file mode. */
      readonly isNumber?: boolean;
      /** A path that is absolute by now, and was written relative to its file. */
      readonly wasRelative?: boolean;
    }
  | { readonly kind: 'list'; readonly items: readonly Value[] }
  | { readonly kind: 'map'; readonly entries: ReadonlyMap<string, Value> }
);

export function textValue(at: Range, text: string): Value {
  return { at, kind: 'text', text };
}

export function listValue(at: Range, items: readonly Value[]): Value {
  return { at, kind: 'list', items };
}

export function mapValue(at: Range, entries: Iterable<readonly [string, Value]>): Value {
  return { at, kind: 'map', entries: new Map(entries) };
}

/** A map made from a short form, all of whose parts point at that form. */
export function recordValue(at: Range, parts: Readonly<Record<string, Value | string | undefined>>): Value {
  return mapValue(
    at,
    Object.entries(parts).flatMap(([key, part]) =>
      part ? [[key, typeof part === 'string' ? textValue(at, part) : part] as const] : [],
    ),
  );
}

export function entriesOf(value: Value | undefined): [string, Value][] {
  return value?.kind === 'map' ? [...value.entries] : [];
}

export function partOf(value: Value | undefined, key: string): Value | undefined {
  return value?.kind === 'map' ? value.entries.get(key) : undefined;
}

export function textIn(value: Value | undefined, key?: string): string | undefined {
  const part = key === undefined ? value : partOf(value, key);
  return part?.kind === 'text' ? part.text : undefined;
}

/** Leaves alone what is not a map. An entry for which `change` gives nothing is dropped. */
export function changeEntries(value: Value, change: (part: Value, key: string) => Value | undefined): Value {
  if (value.kind !== 'map') return value;
  const entries = new Map<string, Value>();
  for (const [key, part] of value.entries) {
    const changed = change(part, key);
    if (changed) entries.set(key, changed);
  }
  return { ...value, entries };
}

export function withPart(value: Value, key: string, part: Value): Value {
  return value.kind === 'map' ? { ...value, entries: new Map(value.entries).set(key, part) } : value;
}

export function plainOf(value: Value): Json {
  if (value.kind === 'null') return null;
  if (value.kind === 'text') return value.text;
  if (value.kind === 'list') return value.items.map(plainOf);
  return Object.fromEntries(entriesOf(value).map(([key, part]) => [key, plainOf(part)]));
}
