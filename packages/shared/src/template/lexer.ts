import { limits, TemplateError } from './template-error.ts';

export interface Delimiters {
  readonly left: string;
  readonly right: string;
}

export interface Token {
  readonly kind: 'text' | 'open' | 'close' | 'end' | (typeof patterns)[number][0];
  readonly text: string;
  readonly line: number;
  /** No space comes before it: `$a.b` is one operand, and `$a .b` is two. */
  readonly isAttached: boolean;
}

const patterns = [
  ['string', /"(?:[^"\\\n]|\\.)*"|`[^`]*`/y],
  ['character', /'(?:[^'\\\n]|\\.)+'/y],
  ['number', /[+-]?\.?\d(?:[eEpP][+-]|[\w.])*/y],
  ['field', /\.[\p{L}_][\p{L}\p{Nd}_]*/uy],
  ['variable', /\$[\p{L}\p{Nd}_]*/uy],
  ['word', /[\p{L}_][\p{L}\p{Nd}_]*/uy],
  ['mark', /:=|[=|(),.]/y],
] as const;

const isSpace = (character: string | undefined): boolean => character !== undefined && ' \t\r\n'.includes(character);

/** Splits a template into its text and the tokens of its actions, applying trim markers and dropping comments. */
export function tokenize(source: string, delimiters: Delimiters): Token[] {
  const left = delimiters.left || '{{';
  const right = delimiters.right || '}}';
  const tokens: Token[] = [];
  let at = 0;
  let line = 1;

  const moveTo = (end: number): void => {
    for (; at < end; at++) if (source[at] === '\n') line++;
  };
  const skipSpace = (): void => {
    while (isSpace(source[at])) moveTo(at + 1);
  };
  const push = (kind: Token['kind'], text: string): void => {
    if (tokens.length === limits.tokens) {
      const reason = `the template has more than ${limits.tokens} words, marks and pieces of text`;
      throw new TemplateError(line, reason, 'Split it into several templates.', 'too-large');
    }
    tokens.push({ kind, text, line, isAttached: !isSpace(source[at - 1]) });
  };
  const takeClose = (): boolean => {
    const trims = isSpace(source[at]) && source.startsWith(`-${right}`, at + 1);
    if (!trims && !source.startsWith(right, at)) return false;
    moveTo(at + right.length + (trims ? 2 : 0));
    if (trims) skipSpace();
    return true;
  };
  const skipComment = (): void => {
    const end = source.indexOf('*/', at + 2);
    if (end < 0) throw new TemplateError(line, 'this comment is never closed', `End it with */${right}.`);
    moveTo(end + 2);
    if (!takeClose()) throw new TemplateError(line, `${right} must come right after a comment`);
  };
  const readAction = (): void => {
    const openedOn = line;
    push('open', left);
    while (!takeClose()) {
      if (at >= source.length) throw new TemplateError(openedOn, `this ${left} is never closed with ${right}`);
      if (isSpace(source[at])) {
        moveTo(at + 1);
        continue;
      }
      const [kind, text] = matchAt(source, at, line);
      push(kind, text);
      moveTo(at + text.length);
    }
    push('close', right);
  };

  while (at < source.length) {
    const found = source.indexOf(left, at);
    const open = found < 0 ? source.length : found;
    const inside = open + left.length;
    const trims = source[inside] === '-' && isSpace(source[inside + 1]);
    let textEnd = open;
    while (trims && textEnd > at && isSpace(source[textEnd - 1])) textEnd--;
    if (textEnd > at) push('text', source.slice(at, textEnd));
    if (found < 0) break;
    moveTo(inside + (trims ? 2 : 0));
    if (source.startsWith('/*', at)) skipComment();
    else readAction();
  }
  push('end', '');
  return tokens;
}

function matchAt(source: string, at: number, line: number): [Token['kind'], string] {
  for (const [kind, pattern] of patterns) {
    pattern.lastIndex = at;
    const match = pattern.exec(source);
    if (match) return [kind, match[0]];
  }
  const character = source.charAt(at);
  if ('"`\''.includes(character)) throw new TemplateError(line, `this ${character} is never closed`);
  const hint = '“”‘’'.includes(character)
    ? 'Put a string in straight double quotes.'
    : character === '-'
      ? 'Read a key with a hyphen as: index . "my-key".'
      : undefined;
  throw new TemplateError(line, `unexpected ${JSON.stringify(character)} in an action`, hint);
}
