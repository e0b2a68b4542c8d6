import type { Json, JsonObject } from '@roost/shared/data';

export function nanoseconds(ms: number): number {
  return Math.round(ms * 1e6);
}

export function listOrNull<Item>(items: readonly Item[] | undefined, convert: (item: Item) => Json): Json {
  return items && items.length > 0 ? items.map((item) => convert(item)) : null;
}

export function mapOrNull(map: JsonObject): Json {
  return Object.keys(map).length > 0 ? map : null;
}
