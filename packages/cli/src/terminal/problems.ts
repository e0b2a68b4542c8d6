import { messageOf, type Notice, type Place, RoostError } from '@roost/shared/errors';
import { inform, type Line, type Piece, printable, styled } from './output.ts';
import { columnsOf } from './width.ts';

/** The one spot where the CLI renders an error. */
export function reportError(error: unknown): void {
  const problems = error instanceof RoostError ? [error, ...error.others] : [{ message: messageOf(error) }];
  inform(problems.flatMap((problem) => describeProblem(styled('red', 'Error: '), problem)));
}

export function reportNotices(notices: readonly Notice[]): void {
  inform(notices.flatMap((notice) => describeProblem(styled('yellow', 'Notice: '), notice)));
}

export function describeProblem(label: Piece, { message, place, hint }: Notice): Line[] {
  const [first = '', ...rest] = message.split('\n');
  return [
    [label, first],
    // Indented, so that a line break in a user's text cannot pass for a message of ours.
    ...rest.map((line) => `  ${line}`),
    ...(place ? [`  at ${place.file}:${place.line}:${place.column}`, ...quoteSource(place)] : []),
    ...(hint ? hint.split('\n').map((line) => `  ${line}`) : []),
  ];
}

/** How much of a long line, such as minified JSON, is shown on each side of the marked spot. */
const contextLength = 80;

function quoteSource({ sourceLine, line, column, length = 1 }: Place): Line[] {
  if (sourceLine === undefined) return [];
  const characters = [...sourceLine.trimEnd()];
  const at = column - 1;
  const from = Math.max(0, at - contextLength);
  const to = at + contextLength;
  const show = (start: number, end: number): string =>
    printable(characters.slice(start, end).join('').replaceAll('\t', '  '));
  const before = `${from > 0 ? '…' : ''}${show(from, at)}`;
  const marker = '^'.repeat(Math.max(1, columnsOf(show(at, Math.min(to, at + length)))));
  const number = String(line);
  return [
    [styled('dim', `  ${number} | `), before, show(at, to), to < characters.length ? '…' : ''],
    [styled('dim', `  ${' '.repeat(number.length)} | `), ' '.repeat(columnsOf(before)), styled('red', marker)],
  ];
}
