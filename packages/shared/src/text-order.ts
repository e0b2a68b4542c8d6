/** The same order on every host, whatever its locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function sortedByKey<Entry extends readonly [string, unknown]>(entries: Iterable<Entry>): Entry[] {
  return [...entries].sort(([a], [b]) => compareText(a, b));
}
