import type { RoostError } from '@roost/shared/errors';
import { maxDepth, maxTokens } from './limits.ts';
import { errorAt, type Range, type Source } from './place.ts';

export interface Token extends Range {
  readonly kind: 'name' | 'number' | 'symbol' | 'heredoc' | 'newline' | 'end';
  readonly text: string;
}

const namePattern = '[\\p{ID_Start}_][\\p{ID_Continue}-]{0,1000}';
const tokenPatterns: readonly (readonly [Token['kind'], RegExp])[] = [
  ['newline', /\n/y],
  ['heredoc', new RegExp(`<<-?${namePattern}`, 'uy')],
  ['symbol', /\.\.\.|=>|[=!<>]=|&&|\|\||~\}|[{}[\]()=,.:?!<>+*/%"-]/y],
  ['name', new RegExp(namePattern, 'uy')],
  ['number', /\d+(?:\.\d+|\.(?=[eE][+-]?\d))?(?:[eE][+-]?\d+)?/y],
];

/** Reads tokens on demand, because only the parser knows when the text of a template begins. */
export class Lexer {
  readonly source: Source;
  /** The end of what has been consumed. */
  position = 0;
  #peeked: Token | undefined;
  #seesNewlines = true;
  #depth = 0;
  #tokenCount = 0;

  constructor(source: Source) {
    this.source = source;
  }

  peek(): Token {
    this.#peeked ??= this.#scan(this.#skipBlanks());
    return this.#peeked;
  }

  next(): Token {
    const token = this.peek();
    this.moveTo(token.end);
    return token;
  }

  accept(text: string): boolean {
    if (this.peek().text !== text) return false;
    this.next();
    return true;
  }

  expect(text: string, expected = `"${text}"`): void {
    if (!this.accept(text)) throw this.unexpected(expected);
  }

  expectName(expected: string): Token {
    if (this.peek().kind !== 'name') throw this.unexpected(expected);
    return this.next();
  }

  /** Consumes `closer`. At the end of the file the useful place is the bracket that was left open. */
  close(opener: Range, closer: string, expected = `"${closer}"`): void {
    if (this.peek().kind === 'end') throw errorAt(opener, 'This is never closed.', `Add the missing "${closer}".`);
    this.expect(closer, expected);
  }

  skipNewlines(): void {
    while (this.peek().kind === 'newline') this.next();
  }

  moveTo(position: number): void {
    if (++this.#tokenCount > maxTokens) {
      const message = `This file has more than ${maxTokens} words, symbols and lines.`;
      throw errorAt(this.rangeFrom(this.position, position), message, 'Read long data with file().', 'too-large');
    }
    this.position = position;
    this.#peeked = undefined;
  }

  /** Every recursion of the parser passes through here, which bounds its stack and the evaluator's. */
  nested<Result>(parse: () => Result): Result {
    if (++this.#depth > maxDepth) {
      const message = `This is nested more than ${maxDepth} levels deep.`;
      throw errorAt(this.rangeFrom(this.position), message, 'Move some of it into locals.', 'too-large');
    }
    const result = parse();
    this.#depth--;
    return result;
  }

  /** Line breaks separate the items of bodies and objects, and mean nothing inside other brackets. */
  withNewlines<Result>(mode: 'seen' | 'skipped', parse: () => Result): Result {
    const outer = this.#seesNewlines;
    this.#seesNewlines = mode === 'seen';
    this.#peeked = undefined;
    const result = parse();
    this.#seesNewlines = outer;
    this.#peeked = undefined;
    return result;
  }

  rangeFrom(start: number, end = this.position): Range {
    return { source: this.source, start, end };
  }

  unexpected(expected: string, hint?: string): RoostError {
    const token = this.peek();
    return errorAt(token, `Expected ${expected}, but found ${describeToken(token)}.`, hint);
  }

  #skipBlanks(): number {
    const { text } = this.source;
    let index = this.position;
    for (;;) {
      const character = text[index];
      if (character === ' ' || character === '\t' || (character === '\n' && !this.#seesNewlines)) index++;
      else if (character === '#' || text.startsWith('//', index)) index = endOfLine(text, index);
      else if (text.startsWith('/*', index)) index = this.#endOfComment(index);
      else return index;
    }
  }

  #endOfComment(start: number): number {
    const end = this.source.text.indexOf('*/', start + 2);
    if (end === -1) throw errorAt(this.rangeFrom(start, start + 2), 'This comment is never closed.', 'End it with */.');
    return end + 2;
  }

  #scan(start: number): Token {
    const { source } = this;
    if (start >= source.text.length) return { kind: 'end', text: '', source, start, end: start };
    for (const [kind, pattern] of tokenPatterns) {
      const text = matchAt(pattern, source.text, start);
      if (text) return { kind, text, source, start, end: start + text.length };
    }
    const character = String.fromCodePoint(source.text.codePointAt(start) ?? 0);
    const message = `The character ${showCharacter(character)} cannot be used here.`;
    const isFence = source.text.startsWith('```', start);
    const hint = isFence ? 'Remove the lines with ``` around the text.' : hintForCharacter(character);
    throw errorAt(this.rangeFrom(start, start + character.length), message, hint);
  }
}

/** `pattern` must be sticky. Gives '' when it does not match. */
export function matchAt(pattern: RegExp, text: string, index: number): string {
  pattern.lastIndex = index;
  return pattern.test(text) ? text.slice(index, pattern.lastIndex) : '';
}

export function endOfLine(text: string, index: number): number {
  const end = text.indexOf('\n', index);
  return end === -1 ? text.length : end;
}

function describeToken({ kind, text }: Token): string {
  if (kind === 'end') return 'the end of the file';
  if (kind === 'newline') return 'the end of the line';
  if (kind === 'number') return 'a number';
  return text === '"' ? 'a quotation mark' : `"${text}"`;
}

function showCharacter(character: string): string {
  if (!/[\p{C}\p{Z}\p{M}]/u.test(character)) return `"${character}"`;
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;
}

function hintForCharacter(character: string): string | undefined {
  if ("'`‘’“”„".includes(character)) return 'Put strings in straight double quotes: "text".';
  if (character === ';') return 'Put each setting on a line of its own, without a semicolon.';
  if (character === '$') return '${...} works only inside quotes. Outside them, write the expression by itself.';
  if ('&|'.includes(character)) return `Did you mean "${character}${character}"?`;
  if (/[\p{C}\p{Z}]/u.test(character))
    return 'It is invisible, and may have been pasted in. Delete it or type a space.';
  return undefined;
}
