import { RoostError } from '@roost/shared/errors';
import { unicodeEscapeOf } from '@roost/shared/go-text';
import { shapeOfJson } from '@roost/shared/json-shape';
import { maxDepth } from '../limits.ts';
import type { Budget } from '../scope.ts';
import {
  asExactNumber,
  asString,
  boolValue,
  isMapping,
  isSequence,
  nullValue,
  objectValue,
  stringValue,
  tupleValue,
  type Value,
} from '../value.ts';

/** As Go writes it: keys in order, and the characters that mean something in HTML escaped. */
export function encodeJson(value: Value, budget: Budget): string {
  if (value.kind === 'null') return 'null';
  if (value.kind === 'string') return quote(value.value, budget);
  if (isSequence(value)) return `[${value.items.map((item) => encodeJson(item, budget)).join(',')}]`;
  if (!isMapping(value)) return asString(value);
  return `{${[...value.entries].map(([key, item]) => `${quote(key, budget)}:${encodeJson(item, budget)}`).join(',')}}`;
}

function quote(text: string, budget: Budget): string {
  budget.charge(1 + text.length / 8);
  return JSON.stringify(text).replace(/[<>&\u2028\u2029]{1,1024}/g, (run) => {
    budget.charge(run.length);
    return Array.from(run, unicodeEscapeOf).join('');
  });
}

export function decodeJson(text: string, budget: Budget): Value {
  budget.charge(text.length / 2);
  const { depth, values } = shapeOfJson(text);
  checkDepth(depth - 1);
  budget.charge(10 * values);
  checkSyntax(text);
  // JSON.parse would round long numbers, so each becomes a string marked "n", and real strings are marked "s".
  const marked = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`,
  );
  return valueOfMarked(JSON.parse(marked));
}

function checkSyntax(text: string): void {
  try {
    JSON.parse(text);
  } catch (cause) {
    // V8's own message quotes the text, which may be a secret.
    const position = /at position (\d+)/.exec(String(cause))?.[1];
    const where = position === undefined ? '' : ` at character ${Number(position) + 1}`;
    throw new RoostError('invalid', `This is not valid JSON${where}.`);
  }
}

function valueOfMarked(json: unknown): Value {
  if (typeof json === 'boolean') return boolValue(json);
  if (typeof json === 'string') {
    const content = stringValue(json.slice(1));
    return json.startsWith('n') ? asExactNumber(content) : content;
  }
  if (typeof json !== 'object' || json === null) return nullValue;
  if (Array.isArray(json)) return tupleValue(json.map((item) => valueOfMarked(item)));
  return objectValue(Object.entries(json).map(([key, item]) => [key.slice(1), valueOfMarked(item)]));
}

/** For decoders, which must stop on the way down, before the stack runs out. */
export function checkDepth(depth: number): void {
  if (depth >= maxDepth)
    throw new RoostError('too-large', `This text is nested more than ${maxDepth} levels deep.`, {
      hint: 'Flatten it.',
    });
}
