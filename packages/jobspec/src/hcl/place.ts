import { type ErrorCode, type Place, RoostError } from '@roost/shared/errors';
import { maskedLine, maskedMessage } from './masked-line.ts';

export interface Source {
  readonly file: string;
  readonly text: string;
}

/** Offsets into the source's text; `end` is exclusive. */
export interface Range {
  readonly source: Source;
  readonly start: number;
  readonly end: number;
}

export function placeOf({ source, start, end }: Range): Place {
  const { file, text } = source;
  const starts = lineStartsOf(source);
  const line = Math.max(1, countBelow(starts, start + 1));
  const lineStart = starts[line - 1] ?? 0;
  const lineEnd = (starts[line] ?? text.length + 1) - 1;
  const column = countCharacters(source, lineStart, start) + 1;
  const length = Math.max(1, countCharacters(source, start, Math.min(end, lineEnd)));
  return { file, line, column, length, sourceLine: maskedLine(source, lineStart, lineEnd) };
}

export function textOf({ source, start, end }: Range): string {
  return source.text.slice(start, end);
}

export function errorAt(range: Range, message: string, hint?: string, code: ErrorCode = 'invalid'): RoostError {
  const place = placeOf(range);
  const written = textOf(range).split('\n', 1)[0] ?? '';
  return new RoostError(code, maskedMessage(message, written, place.sourceLine ?? ''), { place, hint });
}

/** Runs `action`, and gives this place to a RoostError that has none. */
export function at<Result>(range: Range, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof RoostError) || error.place) throw error;
    throw new RoostError(error.code, error.message, { place: placeOf(range), hint: error.hint, cause: error });
  }
}

const lineStartsBySource = new WeakMap<Source, readonly number[]>();

/** Remembered, because a place is wanted for every field of a job. */
function lineStartsOf(source: Source): readonly number[] {
  const known = lineStartsBySource.get(source);
  if (known) return known;
  const starts = [0];
  for (let end = source.text.indexOf('\n'); end !== -1; end = source.text.indexOf('\n', end + 1)) starts.push(end + 1);
  lineStartsBySource.set(source, starts);
  return starts;
}

const secondHalvesBySource = new WeakMap<Source, readonly number[]>();

/** The characters between two offsets. Takes no longer on a minified file, whose one line has all of its places. */
function countCharacters(source: Source, start: number, end: number): number {
  const halves =
    secondHalvesBySource.get(source) ?? Array.from(source.text.matchAll(/[\uDC00-\uDFFF]/g), ({ index }) => index);
  secondHalvesBySource.set(source, halves);
  const last = Math.min(end, source.text.length);
  return Math.max(0, last - start - (countBelow(halves, last) - countBelow(halves, start)));
}

function countBelow(sorted: readonly number[], bound: number): number {
  let count = 0;
  for (let stride = 2 ** Math.ceil(Math.log2(sorted.length)); stride >= 1; stride /= 2) {
    if ((sorted[count + stride - 1] ?? Infinity) < bound) count += stride;
  }
  return count;
}
