import type { Lexer, Token } from './lexer.ts';
import { parseNumber } from './number.ts';
import { parseHeredoc, parseLoop, parseQuoted } from './parse-template.ts';
import { at, errorAt, textOf } from './place.ts';
import {
  type BinaryOperator,
  type Expression,
  isFixedStep,
  type ObjectEntry,
  type Operation,
  type Step,
} from './syntax.ts';
import { nullValue, stringValue, type Value } from './value.ts';

export function parseExpression(lexer: Lexer): Expression {
  return lexer.nested(() => {
    const condition = parseOperations(lexer, 0);
    if (!lexer.accept('?')) return condition;
    const whenTrue = parseExpression(lexer);
    lexer.expect(':', '":" and the result for when the condition is false');
    const whenFalse = parseExpression(lexer);
    return { kind: 'conditional', condition, whenTrue, whenFalse, range: lexer.rangeFrom(condition.range.start) };
  });
}

/** Loosest first. */
const operatorsByPrecedence: readonly (readonly BinaryOperator[])[] = [
  ['||'],
  ['&&'],
  ['==', '!='],
  ['<', '<=', '>', '>='],
  ['+', '-'],
  ['*', '/', '%'],
];

const keywords = new Map<string, Value>([
  ['true', { kind: 'bool', value: true }],
  ['false', { kind: 'bool', value: false }],
  ['null', nullValue],
]);

function parseOperations(lexer: Lexer, level: number): Expression {
  const operators = operatorsByPrecedence[level];
  if (!operators) return parseUnary(lexer);
  const first = parseOperations(lexer, level + 1);
  const rest: Operation[] = [];
  for (;;) {
    const operator = operators.find((candidate) => lexer.accept(candidate));
    if (!operator) break;
    rest.push({ operator, operand: parseOperations(lexer, level + 1) });
  }
  return rest.length === 0 ? first : { kind: 'operations', first, rest, range: lexer.rangeFrom(first.range.start) };
}

function parseUnary(lexer: Lexer): Expression {
  const { text, start } = lexer.peek();
  if (text === '-' || text === '!') {
    lexer.next();
    const operand = lexer.nested(() => parseUnary(lexer));
    return { kind: 'unary', operator: text, operand, range: lexer.rangeFrom(start) };
  }
  const source = parseTerm(lexer);
  const steps = parseSteps(lexer);
  return steps.length === 0 ? source : { kind: 'traversal', source, steps, range: lexer.rangeFrom(start) };
}

function parseSteps(lexer: Lexer): Step[] {
  const steps: Step[] = [];
  for (;;) {
    const opener = lexer.peek();
    if (lexer.accept('[')) steps.push(parseBracketStep(lexer, opener));
    else if (!lexer.accept('.')) return steps;
    else if (lexer.accept('*')) steps.push(parseLegacySplat(lexer, opener));
    else steps.push(parseDotStep(lexer, opener));
  }
}

/** `[*]` applies all the steps that follow it to each item. */
function parseBracketStep(lexer: Lexer, opener: Token): Step {
  const key = lexer.withNewlines('skipped', () => {
    const inside = lexer.accept('*') ? undefined : parseExpression(lexer);
    lexer.close(opener, ']');
    return inside;
  });
  const range = lexer.rangeFrom(opener.start);
  return key ? { kind: 'index', key, range } : { kind: 'splat', each: lexer.nested(() => parseSteps(lexer)), range };
}

/** `.*` applies only the dotted steps that follow it to each item; a bracket then indexes the result. */
function parseLegacySplat(lexer: Lexer, opener: Token): Step {
  const range = lexer.rangeFrom(opener.start);
  const each: Step[] = [];
  while (lexer.peek().text === '.') each.push(parseDotStep(lexer, lexer.next()));
  return { kind: 'splat', each, range };
}

function parseDotStep(lexer: Lexer, dot: Token): Step {
  const token = lexer.peek();
  if (token.kind !== 'number') {
    const name = lexer.expectName('a name after the dot').text;
    return { kind: 'attribute', name, range: lexer.rangeFrom(dot.start) };
  }
  if (token.text.includes('.')) throw errorAt(token, 'Two indexes in a row need brackets.', 'Write them as [0][1].');
  return { kind: 'index', key: parseNumberLiteral(lexer), range: lexer.rangeFrom(dot.start) };
}

function parseTerm(lexer: Lexer): Expression {
  const token = lexer.peek();
  if (token.kind === 'number') return parseNumberLiteral(lexer);
  if (token.kind === 'name') return parseNamed(lexer);
  if (token.kind === 'heredoc') return parseHeredoc(lexer, parseExpression);
  if (token.text === '"') return parseQuoted(lexer, parseExpression);
  if (lexer.accept('(')) return lexer.withNewlines('skipped', () => parseParentheses(lexer, token));
  if (lexer.accept('[')) return lexer.withNewlines('skipped', () => parseTuple(lexer, token));
  if (lexer.accept('{')) return lexer.withNewlines('seen', () => parseObject(lexer, token));
  const hint = token.kind === 'newline' ? 'To spread an expression over lines, put it in parentheses.' : undefined;
  throw lexer.unexpected('a value', hint);
}

function parseNumberLiteral(lexer: Lexer): Expression {
  const token = lexer.next();
  const value = at(token, () => parseNumber(token.text));
  if (!value) throw errorAt(token, 'This number has too many digits.', 'Put it in quotes.', 'too-large');
  return { kind: 'literal', value, range: token };
}

function parseNamed(lexer: Lexer): Expression {
  const name = lexer.next();
  const opener = lexer.peek();
  if (lexer.accept('(')) return lexer.withNewlines('skipped', () => parseCall(lexer, name, opener));
  const value = keywords.get(name.text);
  return value ? { kind: 'literal', value, range: name } : { kind: 'variable', name: name.text, range: name };
}

function parseCall(lexer: Lexer, name: Token, opener: Token): Expression {
  const args: Expression[] = [];
  let expandsLast = false;
  while (!isClosing(lexer, ')')) {
    args.push(parseExpression(lexer));
    expandsLast = lexer.accept('...');
    if (expandsLast || !lexer.accept(',')) break;
  }
  lexer.close(opener, ')', expandsLast ? '")" after "..."' : '"," or ")"');
  return { kind: 'call', name: name.text, args, expandsLast, range: lexer.rangeFrom(name.start) };
}

function parseParentheses(lexer: Lexer, opener: Token): Expression {
  const inner = parseExpression(lexer);
  lexer.close(opener, ')');
  return { kind: 'parentheses', inner, range: lexer.rangeFrom(opener.start) };
}

function parseTuple(lexer: Lexer, opener: Token): Expression {
  if (lexer.accept('for')) return parseFor(lexer, opener);
  const items: Expression[] = [];
  while (!isClosing(lexer, ']')) {
    items.push(parseExpression(lexer));
    if (!lexer.accept(',')) break;
  }
  lexer.close(opener, ']', '"," or "]"');
  return { kind: 'tuple', items, range: lexer.rangeFrom(opener.start) };
}

function parseObject(lexer: Lexer, opener: Token): Expression {
  lexer.skipNewlines();
  if (lexer.accept('for')) return lexer.withNewlines('skipped', () => parseFor(lexer, opener));
  const entries: ObjectEntry[] = [];
  while (!isClosing(lexer, '}')) {
    const key = parseObjectKey(lexer);
    if (!lexer.accept(':')) lexer.expect('=', '"=" after the key');
    entries.push({ key, value: parseExpression(lexer) });
    if (!lexer.accept(',') && !lexer.accept('\n')) break;
    lexer.skipNewlines();
  }
  lexer.close(opener, '}', '",", a new line or "}"');
  return { kind: 'object', entries, range: lexer.rangeFrom(opener.start) };
}

function parseObjectKey(lexer: Lexer): Expression {
  const first = lexer.peek();
  const key = parseExpression(lexer);
  if (first.kind !== 'name') return key;
  if (key.range.end === first.end) return { kind: 'literal', value: stringValue(first.text), range: first };
  if (key.kind !== 'traversal' || key.source.kind !== 'variable' || !key.steps.every(isFixedStep)) return key;
  const text = textOf(key.range);
  const hint = `Write "${text}" for a key with that name, or (${text}) to use its value as the key.`;
  throw errorAt(key.range, 'This key could be a name or a reference.', hint);
}

function parseFor(lexer: Lexer, opener: Token): Expression {
  const loop = parseLoop(lexer, parseExpression);
  lexer.expect(':');
  const isObject = opener.text === '{';
  const key = isObject ? parseExpression(lexer) : undefined;
  if (isObject) lexer.expect('=>', '"=>" and a value for the key');
  const value = parseExpression(lexer);
  const isGrouped = isObject && lexer.accept('...');
  const filter = lexer.accept('if') ? parseExpression(lexer) : undefined;
  lexer.close(opener, isObject ? '}' : ']');
  return { kind: 'for', ...loop, key, value, isGrouped, filter, range: lexer.rangeFrom(opener.start) };
}

function isClosing(lexer: Lexer, closer: string): boolean {
  return lexer.peek().text === closer || lexer.peek().kind === 'end';
}
