import { type Line, type Piece, type Style, styled, textOf } from './output.ts';
import { columnsOf } from './width.ts';

export type Cell = Piece | number;

/** Padded columns. With no header, just the rows. */
export function table(header: readonly string[], rows: readonly (readonly Cell[])[]): Line[] {
  const body = rows.map((row) => row.map((cell) => (typeof cell === 'number' ? String(cell) : cell)));
  const all = header.length > 0 ? [header, ...body] : body;
  const widths: number[] = [];
  for (const row of all) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, columnsOf(textOf(cell)));
  }
  const gapAfter = (cell: Piece, column: number): string =>
    ' '.repeat((widths[column] ?? 0) - columnsOf(textOf(cell)) + 2);
  return all.map((row) => row.flatMap((cell, column) => [cell, gapAfter(cell, column)]));
}

/** Leaves out each column that is empty in every row. */
export function tableOfUsedColumns(header: readonly string[], rows: readonly (readonly Cell[])[]): Line[] {
  const isUsed = (_: unknown, column: number): boolean => rows.some((row) => row[column] !== '');
  return table(
    header.filter(isUsed),
    rows.map((row) => row.filter(isUsed)),
  );
}

/** `Name = value` lines, as Nomad prints them. Empty values are left out. */
export function fields(values: Readonly<Record<string, Cell | undefined>>): Line[] {
  const shown = Object.entries(values).flatMap(([name, value]) =>
    value === undefined || value === '' ? [] : [{ name, value: typeof value === 'number' ? String(value) : value }],
  );
  const width = Math.max(...shown.map(({ name }) => name.length));
  return shown.map(({ name, value }) => [`${name.padEnd(width)} = `, value]);
}

/** A titled part of a page, or nothing when it has no lines. */
export function section(title: string, lines: readonly Line[]): Line[] {
  return lines.length > 0 ? ['', styled('bold', title), ...lines] : [];
}

const statusStyles: readonly (readonly [Style, readonly string[]])[] = [
  ['green', ['running', 'ready', 'successful', 'healthy', 'passing', 'success', 'updated']],
  ['yellow', ['pending', 'starting', 'waiting', 'paused', 'ineligible', 'draining', 'updating', 'blocked', 'skipped']],
  ['red', ['failed', 'failing', 'failure', 'unhealthy', 'down', 'lost', 'unreachable', 'degraded']],
];

export function status(word: string): Piece {
  const [style] = statusStyles.find(([, words]) => words.includes(word)) ?? [];
  return style ? styled(style, word) : word;
}
