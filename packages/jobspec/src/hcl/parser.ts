import { Lexer, type Token } from './lexer.ts';
import { parseExpression } from './parse-expression.ts';
import { parseQuoted } from './parse-template.ts';
import { errorAt, placeOf } from './place.ts';
import { sourceOf } from './source.ts';
import type { Attribute, Block, Body, Expression } from './syntax.ts';

export function parseHcl(text: string, file: string): Body {
  const lexer = new Lexer(sourceOf(text, file));
  const body = parseBody(lexer);
  if (lexer.peek().kind !== 'end') {
    throw errorAt(lexer.peek(), 'This "}" closes nothing.', 'Remove it, or look above for a missing "{".');
  }
  return body;
}

/** For text that is one expression, such as the value of a variable on the command line. */
export function parseHclExpression(text: string, file: string): Expression {
  const lexer = new Lexer(sourceOf(text, file));
  return lexer.withNewlines('skipped', () => {
    const expression = parseExpression(lexer);
    if (lexer.peek().kind !== 'end') throw lexer.unexpected('the end of the expression');
    return expression;
  });
}

function parseBody(lexer: Lexer): Body {
  const start = lexer.position;
  const attributes = new Map<string, Attribute>();
  const blocks: Block[] = [];
  for (lexer.skipNewlines(); lexer.peek().kind !== 'end' && lexer.peek().text !== '}'; lexer.skipNewlines()) {
    const name = parseItemName(lexer);
    if (lexer.accept('=')) {
      refuseRepeat(name, attributes.get(name.text));
      attributes.set(name.text, parseAttribute(lexer, name));
    } else {
      blocks.push(parseBlock(lexer, name));
    }
    expectEndOfLine(lexer);
  }
  return { attributes: [...attributes.values()], blocks, range: lexer.rangeFrom(start) };
}

function parseItemName(lexer: Lexer): Token {
  if (lexer.peek().kind === 'name') return lexer.next();
  const hint =
    lexer.peek().text === '"'
      ? 'Names in a block take no quotes. For a key that needs them, assign a map: meta = { "a.b" = "c" }.'
      : undefined;
  throw lexer.unexpected('the name of a setting or a block', hint);
}

function refuseRepeat(name: Token, earlier: Attribute | undefined): void {
  if (!earlier) return;
  throw errorAt(name, `"${name.text}" is already set on line ${placeOf(earlier.range).line}.`, 'Remove one of them.');
}

function parseAttribute(lexer: Lexer, name: Token): Attribute {
  return { name: name.text, expression: parseExpression(lexer), range: name };
}

function expectEndOfLine(lexer: Lexer): void {
  const { kind, text } = lexer.peek();
  if (kind === 'newline' || kind === 'end') return;
  const hint =
    text === ','
      ? 'Settings in a block are separated by line breaks, not by commas.'
      : 'Put text in double quotes, and each setting, block and closing brace on a line of its own.';
  throw lexer.unexpected('the end of the line', hint);
}

function parseBlock(lexer: Lexer, type: Token): Block {
  const labels: string[] = [];
  while (lexer.peek().kind === 'name' || lexer.peek().text === '"') labels.push(parseLabel(lexer));
  const range = lexer.rangeFrom(type.start);
  if (!lexer.accept('{')) {
    const hint = `Write a setting as ${type.text} = VALUE. A block opens with "{" on the same line as its name.`;
    throw lexer.unexpected('"=" or "{"', hint);
  }
  const isOneLine = lexer.peek().kind === 'name';
  const body = lexer.nested(() => (isOneLine ? parseOneLineBody(lexer) : parseBody(lexer)));
  lexer.close(range, '}');
  return { type: type.text, labels, body, range };
}

function parseLabel(lexer: Lexer): string {
  if (lexer.peek().kind === 'name') return lexer.next().text;
  const label = parseQuoted(lexer, parseExpression);
  if (label.kind === 'literal' && label.value.kind === 'string') return label.value.value;
  const hint = 'To compute a label, use a dynamic block with labels = [...].';
  throw errorAt(label.range, 'The label of a block must be plain text, without ${...} or %{...}.', hint);
}

function parseOneLineBody(lexer: Lexer): Body {
  const hint = 'A block on one line holds one setting and no blocks. For more, start a new line after "{".';
  const name = lexer.next();
  if (!lexer.accept('=')) throw lexer.unexpected('"="', hint);
  const attribute = parseAttribute(lexer, name);
  if (lexer.peek().text !== '}') throw lexer.unexpected('"}"', hint);
  return { attributes: [attribute], blocks: [], range: lexer.rangeFrom(name.start) };
}
