import { type ErrorCode, type Place, RoostError } from '@roost/shared/errors';
import { countCharacters } from './columns.ts';
import { maskedLine, maskedMessage } from './masked-line.ts';
import type { Value } from './value.ts';

export interface Body {
  /** In the order of the file. No two have the same name. */
  readonly attributes: readonly Attribute[];
  readonly blocks: readonly Block[];
  readonly range: Range;
}

export interface Attribute {
  readonly name: string;
  readonly expression: Expression;
  /** Of the name. */
  readonly range: Range;
}

export interface Block {
  readonly type: string;
  readonly labels: readonly string[];
  readonly body: Body;
  /** Of the type and the labels. */
  readonly range: Range;
}

export type Expression = { readonly range: Range } & (
  | { readonly kind: 'literal'; readonly value: Value }
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'parentheses'; readonly inner: Expression }
  /** Joins its parts as text. A string that is only `"${x}"` is parsed as `(x)`, since it keeps the type of x. */
  | { readonly kind: 'template'; readonly parts: readonly Expression[] }
  | ({ readonly kind: 'template-for'; readonly body: Expression } & Loop)
  | { readonly kind: 'tuple'; readonly items: readonly Expression[] }
  /** A bare name as a key is parsed as a literal string. */
  | { readonly kind: 'object'; readonly entries: readonly ObjectEntry[] }
  | { readonly kind: 'traversal'; readonly source: Expression; readonly steps: readonly Step[] }
  | { readonly kind: 'unary'; readonly operator: '-' | '!'; readonly operand: Expression }
  /** A run of operators of equal precedence, kept flat so that its length costs no stack. */
  | { readonly kind: 'operations'; readonly first: Expression; readonly rest: readonly Operation[] }
  | {
      readonly kind: 'conditional';
      readonly condition: Expression;
      readonly whenTrue: Expression;
      readonly whenFalse: Expression;
    }
  | {
      readonly kind: 'call';
      readonly name: string;
      readonly args: readonly Expression[];
      readonly expandsLast: boolean;
    }
  | ({
      readonly kind: 'for';
      /** Present when the result is an object. */
      readonly key: Expression | undefined;
      readonly value: Expression;
      readonly isGrouped: boolean;
      readonly filter: Expression | undefined;
    } & Loop)
);

export type ExpressionOf<Kind extends Expression['kind']> = Extract<Expression, { kind: Kind }>;

export interface Loop {
  readonly keyName: string | undefined;
  readonly valueName: string;
  readonly collection: Expression;
}

export interface ObjectEntry {
  readonly key: Expression;
  readonly value: Expression;
}

export type Step = { readonly range: Range } & (
  | { readonly kind: 'attribute'; readonly name: string }
  | { readonly kind: 'index'; readonly key: Expression }
  | { readonly kind: 'splat'; readonly each: readonly Step[] }
);

export interface Operation {
  readonly operator: BinaryOperator;
  readonly operand: Expression;
}

export type BinaryOperator = '||' | '&&' | '==' | '!=' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' | '%';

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

/** `.name`, `.0` or `["key"]`: a step that needs no evaluating. */
export function isFixedStep(step: Step): boolean {
  return step.kind === 'attribute' || (step.kind === 'index' && step.key.kind === 'literal');
}

export function textOf({ source, start, end }: Range): string {
  return source.text.slice(start, end);
}

export function placeOf({ source, start, end }: Range): Place {
  const { file, text } = source;
  const starts = lineStartsOf(source);
  let line = 1;
  for (let stride = 2 ** Math.ceil(Math.log2(starts.length)); stride >= 1; stride /= 2) {
    if ((starts[line + stride - 1] ?? Infinity) <= start) line += stride;
  }
  const lineStart = starts[line - 1] ?? 0;
  const lineEnd = (starts[line] ?? text.length + 1) - 1;
  const column = countCharacters(source, lineStart, start) + 1;
  const length = Math.max(1, countCharacters(source, start, Math.min(end, lineEnd)));
  return { file, line, column, length, sourceLine: maskedLine(source, lineStart, lineEnd) };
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
