import { type Cell, table } from '../terminal/layout.ts';
import { type Line, piecesOf } from '../terminal/output.ts';

export type Facts = Readonly<Record<string, Cell | undefined>>;

/** `Name:  value` lines, as kubectl prints them. */
export function entries(facts: Facts): Line[] {
  return table([], rowsOf(facts));
}

export function rowsOf(facts: Facts): Cell[][] {
  return Object.entries(facts).flatMap(([name, value]) =>
    value === undefined ? [] : [[`${name}:`, value === '' ? '<none>' : value]],
  );
}

export function block(title: string, lines: readonly Line[]): Line[] {
  return lines.length > 0 ? [`${title}:`, ...lines.map((line) => ['  ', ...piecesOf(line)])] : [];
}
