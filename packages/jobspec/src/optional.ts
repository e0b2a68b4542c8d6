/** Leaves out optional fields that are unset, so that a job is the same after a trip through the store. */
export function withoutUndefined<T extends object>(record: T): T {
  return Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined)) as T;
}

export function nonEmpty<Item>(items: Item[]): Item[] | undefined {
  return items.length > 0 ? items : undefined;
}

export function nonEmptyMap<T extends object>(record: T): T | undefined {
  return Object.keys(record).length > 0 ? record : undefined;
}
