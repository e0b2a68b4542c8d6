import { queryEscapeOf } from '../../go-text.ts';
import { compareText } from '../../text-order.ts';
import { bytesOf, textOf } from '../bytes.ts';
import type { Library, TemplateFunction } from '../context.ts';
import { show, sprint, sprintf } from '../format.ts';
import { replaceEach } from '../replace-each.ts';
import { Fault } from '../template-error.ts';
import { checkWeight, Dictionary, isList, isTrue, nounOf, unwrapped, type Value } from '../value.ts';
import { any, count, fixed, text, variadic, whole, wrongType } from './define.ts';

const htmlEscapes: Readonly<Record<string, string>> = {
  '<': '&lt;',
  '>': '&gt;',
  '&': '&amp;',
  '"': '&#34;',
  "'": '&#39;',
  '\0': '\ufffd',
};

/** Those of Go's text/template itself. */
export const builtins: Library = {
  // The executor evaluates the arguments of these two, one at a time. Only a lone piped value gets here.
  and: fixed([any], any),
  or: fixed([any], any),
  not: fixed([any], (value) => !isTrue(value)),
  eq: variadic([any, any], any, (value, first, others) => [first, ...others].some((other) => isEqual(value, other))),
  ne: fixed([any, any], (a, b) => !isEqual(a, b)),
  lt: ordering((order) => order < 0),
  le: ordering((order) => order <= 0),
  gt: ordering((order) => order > 0),
  ge: ordering((order) => order >= 0),
  len: fixed([unwrapped], (value) => BigInt(lengthOf(value))),
  index: variadic([unwrapped], any, (value, keys) => keys.reduce(elementOf, value)),
  slice: variadic([unwrapped], count, slice),
  print: variadic([], any, sprint),
  println: variadic([], any, (values) => {
    checkWeight(values);
    return `${values.map(show).join(' ')}\n`;
  }),
  printf: variadic([text], any, sprintf),
  html: variadic([], any, (values) => replaceEach(sprint(values), /[<>&"'\0]/g, (mark) => htmlEscapes[mark] ?? mark)),
  js: variadic([], any, (values) =>
    replaceEach(sprint(values), /[\\'"<>&=\p{Cc}\p{Zl}\p{Zp}]/gu, (mark) =>
      `\\'"`.includes(mark) ? `\\${mark}` : `\\u${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`,
    ),
  ),
  urlquery: variadic([], any, (values) =>
    replaceEach(sprint(values), /[^\w.~-]/gu, (mark) => queryEscapeOf(bytesOf(mark))),
  ),
};

function isEqual(left: Value, right: Value): boolean {
  const [a, b] = [unwrapped(left), unwrapped(right)];
  if (a === null || b === null) return a === b;
  if (nounOf(a) !== nounOf(b) || isList(a) || a instanceof Dictionary) throw incomparable(a, b);
  return typeof a === 'object' ? show(a) === show(b) : a === b;
}

function ordering(accepts: (order: number) => boolean): TemplateFunction {
  return fixed([unwrapped, unwrapped], (a, b) => {
    if (typeof a === 'string' && typeof b === 'string') return accepts(compareText(a, b));
    if (typeof a === 'bigint' && typeof b === 'bigint') return accepts(Number(a - b));
    if (typeof a === 'number' && typeof b === 'number') return accepts(a - b);
    throw incomparable(a, b);
  });
}

function incomparable(a: Value, b: Value): Fault {
  return new Fault(`it cannot compare ${nounOf(a)} with ${nounOf(b)}`);
}

function lengthOf(value: Value): number {
  if (typeof value === 'string') return bytesOf(value).length;
  if (isList(value)) return value.length;
  return value instanceof Dictionary ? value.size : wrongType('a string, a list or a map', value);
}

function elementOf(owner: Value, key: Value): Value {
  if (owner instanceof Dictionary) return owner.get(typeof key === 'bigint' ? String(key) : text(key)) ?? owner.zero;
  if (typeof owner !== 'string' && !isList(owner)) return wrongType('a string, a list or a map', owner);
  const element = (typeof owner === 'string' ? bytesOf(owner) : owner)[whole(key)];
  if (element === undefined) throw new Fault(`the position is outside ${nounOf(owner)} of length ${lengthOf(owner)}`);
  return typeof owner === 'string' ? BigInt(Number(element)) : element;
}

export function slice(value: Value, [start = 0, end = lengthOf(value)]: readonly number[]): Value {
  if (start > end || end > lengthOf(value)) throw new Fault(`the positions are outside ${nounOf(value)}`);
  return isList(value) ? value.slice(start, end) : textOf(bytesOf(text(value)).subarray(start, end));
}
