export type Items = Readonly<Record<string, string>>;

/** An item while it is edited, when its key may be empty or taken. */
export interface Row {
  readonly id: number;
  readonly key: string;
  readonly value: string;
}

/** Rows with nothing in them are left out. */
export function itemsOf(rows: readonly Row[]): Items {
  const filled = rows.filter(({ key, value }) => key || value);
  if (filled.some(({ key }) => !key)) throw new Error('A value has no key. Give it one, or remove it.');
  const repeated = filled.find(({ key }, at) => filled.findIndex((other) => other.key === key) < at);
  if (repeated) throw new Error(`Two items have the key “${repeated.key}”. Rename or remove one.`);
  return Object.fromEntries(filled.map(({ key, value }) => [key, value]));
}

/** A text area turns CRLF into LF, which would change every line of a file that had one of them edited. */
export function withLineEndsOf(before: string, typed: string): string {
  return before.includes('\r\n') && !/(?<!\r)\n/.test(before) ? typed.replaceAll('\n', '\r\n') : typed;
}
