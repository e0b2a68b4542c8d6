import type { RoostError } from '@roost/shared/errors';
import { maxDepth, maxTokens } from '../../hcl/limits.ts';
import { parseNumber } from '../../hcl/number.ts';
import { at, errorAt, type Range, type Source } from '../../hcl/place.ts';
import type { Expression, ExpressionOf, ObjectEntry } from '../../hcl/syntax.ts';
import { boolValue, nullValue, type Value } from '../../hcl/value.ts';

/** Reads JSON as HCL's literals, tuples and objects, which unlike `JSON.parse` keeps every part's place. */
export function parseJson(source: Source): Expression {
  const cursor: Cursor = { source, offset: 0, valueCount: 0 };
  const root = parseValue(cursor, 1);
  if (peek(cursor) !== undefined) throw unexpected(cursor, 'the end of the file');
  return root;
}

/** No HCL file starts with a bracket. Comments above it are skipped, so that they get JSON's error and not HCL's. */
export function looksLikeJson(text: string): boolean {
  return /^\s*(?:(?:\/\/|#)[^\n]*\n\s*){0,100}[{[]/.test(text);
}

export interface Entry {
  readonly key: string;
  /** Of the key. */
  readonly range: Range;
  readonly value: Expression;
}

/** The entries whose keys are written out, which in JSON is all of them. */
export function entriesOf(node: ExpressionOf<'object'>): Entry[] {
  return node.entries.flatMap(({ key, value }) =>
    key.kind === 'literal' && key.value.kind === 'string' ? [{ key: key.value.value, range: key.range, value }] : [],
  );
}

interface Cursor {
  readonly source: Source;
  offset: number;
  valueCount: number;
}

const spacePattern = /[ \t\r\n]*/y;
const wordPattern = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const escapePattern = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;

function parseValue(cursor: Cursor, depth: number): Expression {
  const next = peek(cursor);
  const start = cursor.offset;
  if (depth > maxDepth) {
    throw errorAt(
      here(cursor),
      `This is nested more than ${maxDepth} levels deep.`,
      'Look for brackets that are never closed.',
      'too-large',
    );
  }
  if (++cursor.valueCount > maxTokens) {
    throw errorAt(here(cursor), `This file has more than ${maxTokens} keys and values.`, 'Split it up.', 'too-large');
  }
  if (next === '{') {
    const entries = parseItems(cursor, '}', () => parseEntry(cursor, depth));
    return { kind: 'object', entries, range: since(cursor, start) };
  }
  if (next === '[') {
    const items = parseItems(cursor, ']', () => parseValue(cursor, depth + 1));
    return { kind: 'tuple', items, range: since(cursor, start) };
  }
  const value = next === '"' ? parseString(cursor) : parseWord(cursor);
  return { kind: 'literal', value, range: since(cursor, start) };
}

function parseItems<Item>(cursor: Cursor, closer: string, parseItem: () => Item): Item[] {
  const items: Item[] = [];
  cursor.offset++;
  while (peek(cursor) !== closer) {
    if (items.length > 0) skipComma(cursor, closer);
    items.push(parseItem());
  }
  cursor.offset++;
  return items;
}

function skipComma(cursor: Cursor, closer: string): void {
  if (peek(cursor) !== ',') throw unexpected(cursor, `"," or "${closer}"`);
  const comma = here(cursor);
  cursor.offset++;
  if (peek(cursor) === closer) throw errorAt(comma, `JSON allows no comma before "${closer}".`, 'Remove the comma.');
}

function parseEntry(cursor: Cursor, depth: number): ObjectEntry {
  if (peek(cursor) !== '"') throw unexpected(cursor, 'a key in double quotes');
  const key = parseValue(cursor, depth);
  if (peek(cursor) !== ':') throw unexpected(cursor, '":"');
  cursor.offset++;
  return { key, value: parseValue(cursor, depth + 1) };
}

function parseString(cursor: Cursor): Value {
  const { text } = cursor.source;
  const start = cursor.offset++;
  for (let next = text[cursor.offset]; next !== '"'; next = text[cursor.offset]) {
    if (next === undefined || next === '\n' || next === '\r') {
      throw errorAt(
        since(cursor, start),
        'This string is not closed.',
        'End it with ", and write a line break as \\n.',
      );
    }
    if (next < ' ')
      throw errorAt(here(cursor), 'A JSON string cannot hold a control character.', 'Write a tab as \\t.');
    if (next !== '\\') cursor.offset++;
    else if (!take(cursor, escapePattern))
      throw errorAt(here(cursor), 'JSON has no such escape.', 'Write a backslash as \\\\.');
  }
  cursor.offset++;
  return { kind: 'string', value: JSON.parse(text.slice(start, cursor.offset)) };
}

function parseWord(cursor: Cursor): Value {
  const start = cursor.offset;
  const word = take(cursor, wordPattern);
  if (word === undefined) throw unexpected(cursor, 'a value');
  if (word === 'null') return nullValue;
  if (word === 'true' || word === 'false') return boolValue(word === 'true');
  const range = since(cursor, start);
  const number = Number.isFinite(Number(word)) ? at(range, () => parseNumber(word)) : undefined;
  if (!number) throw errorAt(range, 'This number is out of range.');
  return number;
}

function peek(cursor: Cursor): string | undefined {
  take(cursor, spacePattern);
  return cursor.source.text[cursor.offset];
}

function take(cursor: Cursor, pattern: RegExp): string | undefined {
  pattern.lastIndex = cursor.offset;
  const match = pattern.exec(cursor.source.text)?.[0];
  cursor.offset += match?.length ?? 0;
  return match;
}

function unexpected(cursor: Cursor, expected: string): RoostError {
  const found = peek(cursor);
  if (found === undefined) {
    const end = cursor.source.text.trimEnd().length;
    const range = { source: cursor.source, start: end, end };
    return errorAt(range, `Expected ${expected}, but the file ends here.`, 'Check that the file is complete.');
  }
  return errorAt(here(cursor), `Expected ${expected} here.`, hintFor(found));
}

function hintFor(found: string): string | undefined {
  if (found === '/' || found === '#') return 'JSON has no comments.';
  if ("'“”‘’".includes(found)) return 'JSON puts text in straight double quotes.';
  return /\s/.test(found) ? 'This is a special kind of space. Type an ordinary one.' : undefined;
}

function here({ source, offset }: Cursor): Range {
  return { source, start: offset, end: offset + 1 };
}

function since({ source, offset }: Cursor, start: number): Range {
  return { source, start, end: offset };
}
