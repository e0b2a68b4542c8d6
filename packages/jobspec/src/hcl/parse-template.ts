import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { endOfLine, type Lexer, matchAt } from './lexer.ts';
import { errorAt, type Range } from './place.ts';
import type { Expression, Loop } from './syntax.ts';
import { assembleTemplate, type Piece, removeIndent, stripBlanks, type Tag } from './template-pieces.ts';

/** Templates and expressions contain each other, so one of the two parsers arrives as an argument. */
type ParseExpression = (lexer: Lexer) => Expression;

export function parseQuoted(lexer: Lexer, parseExpression: ParseExpression): Expression {
  const opener = lexer.next();
  const { text } = lexer.source;
  const pieces: Piece[] = [];
  while (text[lexer.position] !== '"') {
    if (lexer.position >= text.length || text[lexer.position] === '\n') {
      const hint = 'Add the closing quote. For text of several lines, use \\n or a heredoc (<<EOF).';
      throw errorAt(lexer.rangeFrom(opener.start), 'This string is not closed on its line.', hint);
    }
    pieces.push(isAtTag(lexer) ? parseTag(lexer, parseExpression) : parseText(lexer, 'quoted'));
  }
  lexer.moveTo(lexer.position + 1);
  return assembleTemplate(stripBlanks(pieces), lexer.rangeFrom(opener.start), lexer);
}

export function parseHeredoc(lexer: Lexer, parseExpression: ParseExpression): Expression {
  const opener = lexer.next();
  const marker = opener.text.replace(/^<<-?/, '');
  const { text } = lexer.source;
  lexer.moveTo(lexer.position + matchAt(/[ \t]*/y, text, lexer.position).length);
  if (text[lexer.position] !== '\n') {
    const hint = 'Start the text on the next line, and remove any comment from the end of this one.';
    throw errorAt(opener, `The line must end right after ${opener.text}.`, hint);
  }
  lexer.moveTo(lexer.position + 1);
  const pieces: Piece[] = [];
  while (!isAtMarker(lexer, marker)) {
    if (lexer.position >= text.length) {
      throw errorAt(opener, 'This heredoc is never closed.', `End it with ${marker} on a line of its own.`);
    }
    pieces.push(isAtTag(lexer) ? parseTag(lexer, parseExpression) : parseText(lexer, 'heredoc'));
  }
  lexer.moveTo(endOfLine(text, lexer.position));
  const stripped = stripBlanks(pieces);
  const flush = opener.text.startsWith('<<-') ? removeIndent(stripped) : stripped;
  return assembleTemplate(flush, lexer.rangeFrom(opener.start), lexer);
}

/** What follows `for`, in a template or an expression: `key, value in collection`. */
export function parseLoop(lexer: Lexer, parseExpression: ParseExpression): Loop {
  const first = lexer.expectName('a name for the item after "for"').text;
  const second = lexer.accept(',') ? lexer.expectName('a name for the item after the comma').text : undefined;
  lexer.expect('in');
  return { keyName: second && first, valueName: second ?? first, collection: parseExpression(lexer) };
}

function isAtMarker({ source: { text }, position }: Lexer, marker: string): boolean {
  return text[position - 1] === '\n' && text.slice(position, endOfLine(text, position)).trim() === marker;
}

function isAtTag({ source: { text }, position }: Lexer): boolean {
  return text.startsWith('${', position) || text.startsWith('%{', position);
}

const plainText = { quoted: /[^$%\\"\n]+/y, heredoc: /[^$%\n]+/y };

/** Reads up to the next tag, closing quote or end of line. A heredoc's piece includes its line break. */
function parseText(lexer: Lexer, style: 'quoted' | 'heredoc'): Piece {
  const { text: source } = lexer.source;
  const start = lexer.position;
  let text = '';
  while (lexer.position < source.length && !isAtTag(lexer)) {
    const character = source.charAt(lexer.position);
    if (style === 'quoted' && (character === '"' || character === '\n')) break;
    if (style === 'quoted' && character === '\\') {
      text += parseEscape(lexer);
      continue;
    }
    const escapedTag = matchAt(/\$\$\{|%%\{/y, source, lexer.position);
    const run = escapedTag || matchAt(plainText[style], source, lexer.position) || character;
    text += escapedTag ? escapedTag.slice(1) : run;
    lexer.moveTo(lexer.position + run.length);
    if (character === '\n') break;
  }
  return { kind: 'text', text, range: lexer.rangeFrom(start) };
}

const escapedCharacters = new Map([
  ['\\n', '\n'],
  ['\\r', '\r'],
  ['\\t', '\t'],
  ['\\"', '"'],
  ['\\\\', '\\'],
]);

function parseEscape(lexer: Lexer): string {
  const start = lexer.position;
  const written = matchAt(/\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|.?)/y, lexer.source.text, start);
  lexer.moveTo(start + written.length);
  const simple = escapedCharacters.get(written);
  if (simple) return simple;
  const code = Number.parseInt(written.slice(2), 16);
  if (code < 0xd800 || (code > 0xdfff && code <= 0x10ffff)) return String.fromCodePoint(code);
  const hint =
    'Write \\\\ for a backslash and $${ for ${. The other escapes are \\n \\r \\t \\" \\uXXXX and \\UXXXXXXXX.';
  throw errorAt(lexer.rangeFrom(start), 'This is not a valid escape.', hint);
}

function parseTag(lexer: Lexer, parseExpression: ParseExpression): Piece {
  const start = lexer.position;
  const opening = matchAt(/[$%]\{~?/y, lexer.source.text, start);
  lexer.moveTo(start + opening.length);
  const opener = lexer.rangeFrom(start);
  const sign = opening.charAt(0);
  const hint = `To keep ${sign}{ as text, for a shell or another program, write ${sign}${sign}{.`;
  return lexer.withNewlines('skipped', () => {
    const tag = withHint(
      hint,
      (): Tag =>
        sign === '$'
          ? { kind: 'interpolation', expression: parseExpression(lexer) }
          : parseDirective(lexer, parseExpression),
    );
    const stripsAfter = withHint(hint, () => closeTag(lexer, opener));
    return { ...tag, stripsBefore: opening.endsWith('~'), stripsAfter, range: lexer.rangeFrom(start) };
  });
}

/** Tells whether the tag ended with a strip marker. */
function closeTag(lexer: Lexer, opener: Range): boolean {
  if (lexer.accept('~}')) return true;
  lexer.close(opener, '}');
  return false;
}

/** Most broken tags are a shell's `${NAME:-x}` or curl's `%{http_code}`, which were never meant for HCL. */
function withHint<Result>(hint: string, parse: () => Result): Result {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof RoostError) || error.code !== 'invalid' || error.hint?.endsWith(hint)) throw error;
    const both = error.hint ? `${error.hint} ${hint}` : hint;
    throw new RoostError(error.code, error.message, { place: error.place, hint: both, cause: error });
  }
}

function parseDirective(lexer: Lexer, parseExpression: ParseExpression): Tag {
  if (lexer.accept('if')) return { kind: 'if', condition: parseExpression(lexer) };
  if (lexer.accept('for')) return { kind: 'for', loop: parseLoop(lexer, parseExpression) };
  const kind = (['else', 'endif', 'endfor'] as const).find((word) => lexer.accept(word));
  if (kind) return { kind };
  const hint = didYouMean(lexer.peek().text, ['if', 'else', 'endif', 'for', 'endfor']);
  throw lexer.unexpected('if, else, endif, for or endfor after %{', hint);
}
