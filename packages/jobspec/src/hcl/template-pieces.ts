import type { Lexer } from './lexer.ts';
import { errorAt, type Range } from './place.ts';
import type { Expression, Loop } from './syntax.ts';
import { stringValue } from './value.ts';

/** A template as a flat run of text and tags. Text never spans lines of a heredoc. */
export type Piece = { readonly range: Range } & (
  | { readonly kind: 'text'; readonly text: string }
  | (Tag & { readonly stripsBefore: boolean; readonly stripsAfter: boolean })
);

export type Tag =
  | { readonly kind: 'interpolation'; readonly expression: Expression }
  | { readonly kind: 'if'; readonly condition: Expression }
  | { readonly kind: 'for'; readonly loop: Loop }
  | { readonly kind: 'else' | 'endif' | 'endfor' };

/** Pairs each directive with its end. */
export function assembleTemplate(pieces: readonly Piece[], range: Range, lexer: Lexer): Expression {
  const [only] = pieces;
  if (pieces.length === 1 && only?.kind === 'interpolation') {
    return { kind: 'parentheses', inner: only.expression, range };
  }
  const { body, end } = readSection(pieces.values(), range, lexer);
  if (end)
    throw errorAt(end.range, `This %{ ${end.kind} } has no %{ ${end.kind === 'endfor' ? 'for' : 'if'} } before it.`);
  return body;
}

/** Applies the `~` markers. Each reaches only the piece next to it, so in a heredoc it stays within one line. */
export function stripBlanks(pieces: readonly Piece[]): Piece[] {
  return pieces.map((piece, index) => {
    if (piece.kind !== 'text') return piece;
    const before = pieces[index - 1];
    const after = pieces[index + 1];
    let { text } = piece;
    if (before && before.kind !== 'text' && before.stripsAfter) text = text.trimStart();
    if (after && after.kind !== 'text' && after.stripsBefore) text = text.trimEnd();
    return { ...piece, text };
  });
}

/** For `<<-`. As in Nomad, blank lines are left alone, and so is a line whose preceding break was stripped. */
export function removeIndent(pieces: readonly Piece[]): Piece[] {
  const indents = pieces.map((piece, index) => indentOf(piece, pieces[index - 1]));
  const smallest = indents.reduce<number>((least, indent) => Math.min(least, indent ?? least), Infinity);
  return pieces.map((piece, index) =>
    piece.kind === 'text' && indents[index] !== undefined ? { ...piece, text: piece.text.slice(smallest) } : piece,
  );
}

function indentOf(piece: Piece, previous: Piece | undefined): number | undefined {
  const startsLine = !previous || (previous.kind === 'text' && previous.text.endsWith('\n'));
  if (!startsLine) return undefined;
  if (piece.kind !== 'text') return 0;
  const content = piece.text.trimStart();
  return content === '' && piece.text.endsWith('\n') ? undefined : piece.text.length - content.length;
}

interface Section {
  readonly body: Expression;
  /** The else, endif or endfor that ended it. */
  readonly end: Piece | undefined;
}

function readSection(pieces: Iterator<Piece, undefined>, range: Range, lexer: Lexer): Section {
  const parts: Expression[] = [];
  let text = '';
  for (;;) {
    const piece = pieces.next().value;
    if (piece?.kind === 'text') {
      text += piece.text;
      continue;
    }
    const literal: Expression = { kind: 'literal', value: stringValue(text), range };
    const part = piece && readPart(piece, pieces, lexer);
    if (!part && parts.length === 0) return { body: literal, end: piece };
    if (text !== '') parts.push(literal);
    if (!part) return { body: { kind: 'template', parts, range }, end: piece };
    parts.push(part);
    text = '';
  }
}

/** Undefined for a piece that ends a section. */
function readPart(piece: Piece, pieces: Iterator<Piece, undefined>, lexer: Lexer): Expression | undefined {
  if (piece.kind === 'interpolation') return piece.expression;
  if (piece.kind !== 'if' && piece.kind !== 'for') return undefined;
  const { range } = piece;
  const read = (): Section => lexer.nested(() => readSection(pieces, range, lexer));
  const first = read();
  const otherwise = piece.kind === 'if' && first.end?.kind === 'else' ? read() : undefined;
  const { end } = otherwise ?? first;
  const closer = `end${piece.kind}`;
  if (!end) throw errorAt(range, `This %{ ${piece.kind} } is never closed.`, `End it with %{ ${closer} }.`);
  if (end.kind !== closer) throw errorAt(end.range, `Expected %{ ${closer} }, but found %{ ${end.kind} }.`);
  if (piece.kind === 'for') return { kind: 'template-for', ...piece.loop, body: first.body, range };
  const whenFalse = otherwise?.body ?? { kind: 'literal', value: stringValue(''), range };
  return { kind: 'conditional', condition: piece.condition, whenTrue: first.body, whenFalse, range };
}
