import type { Library } from '../context.ts';
import { replaceEach } from '../replace-each.ts';
import { checkListLength, checkTextLength, Fault, limits } from '../template-error.ts';
import { isList, stringDictionary, unwrapped, type Value } from '../value.ts';
import { any, count, fixed, list, text } from './define.ts';

/** consul-template's. The subject comes last, so that it can be piped. */
export const stringFunctions = {
  toLower: fixed([text], (subject) => subject.toLowerCase()),
  toUpper: fixed([text], (subject) => subject.toUpperCase()),
  toTitle: fixed([text], (subject) =>
    replaceEach(subject, /(?<![\p{L}\p{N}_])\p{L}/gu, (letter) => letter.toUpperCase()),
  ),
  trimSpace: fixed([text], (subject) => subject.trim()),
  trim: fixed([text, text], (cutset, subject) => {
    const cut = new Set(cutset);
    let [at, start, end] = [0, -1, 0];
    for (const character of subject) {
      if (!cut.has(character)) [start, end] = [start < 0 ? at : start, at + character.length];
      at += character.length;
    }
    return subject.slice(Math.max(0, start), end);
  }),
  trimPrefix: fixed([text, text], (prefix, subject) => subject.slice(subject.startsWith(prefix) ? prefix.length : 0)),
  trimSuffix: fixed([text, text], (suffix, subject) =>
    subject.slice(0, subject.length - (subject.endsWith(suffix) ? suffix.length : 0)),
  ),
  replaceAll: fixed([text, text, text], (from, to, subject) => replaceAll(subject, from, to)),
  split: fixed([text, text], (separator, subject) => (subject.trim() ? splitText(subject.trim(), separator) : [])),
  splitToMap: fixed([text, text, text], (between, within, subject) => {
    const pairs = (subject.trim() ? splitText(subject.trim(), between) : []).map((pair) => {
      const at = pair.indexOf(within);
      if (at < 0) throw new Fault('a part lacks the separator between key and value');
      return [pair.slice(0, at), pair.slice(at + within.length)];
    });
    return stringDictionary(Object.fromEntries(pairs));
  }),
  join: fixed([text, list], (separator, parts) => joinText(parts.map(text), separator)),
  indent: fixed([count, text], (width, subject) => {
    checkTextLength(width * subject.split('\n').length);
    return subject.replace(/(?<![^\n])(?=[^\n])/g, ' '.repeat(width));
  }),
  in: fixed([any, any], holds),
  contains: fixed([any, any], (wanted, subject) => holds(subject, wanted)),
  containsAll: fixed([list, any], (wanted, subject) => countHeld(subject, wanted) === wanted.length),
  containsAny: fixed([list, any], (wanted, subject) => countHeld(subject, wanted) > 0),
  containsNone: fixed([list, any], (wanted, subject) => countHeld(subject, wanted) === 0),
  containsNotAll: fixed([list, any], (wanted, subject) => countHeld(subject, wanted) < wanted.length),
} satisfies Library;

export function splitText(subject: string, separator: string): string[] {
  const most = limits.listLength + 1;
  const parts = separator === '' ? [...subject.slice(0, 2 * most)] : subject.split(separator, most);
  checkListLength(parts.length);
  return parts;
}

function replaceAll(subject: string, from: string, to: string): string {
  if (from === '') return joinText(['', ...splitText(subject, ''), ''], to);
  let count = 0;
  for (let at = subject.indexOf(from); at !== -1; at = subject.indexOf(from, at + from.length)) count++;
  checkTextLength(subject.length + count * (to.length - from.length));
  return subject.split(from).join(to);
}

export function joinText(parts: readonly string[], separator: string): string {
  checkTextLength(parts.reduce((length, part) => length + part.length + separator.length, -separator.length));
  return parts.join(separator);
}

function holds(subject: Value, wanted: Value): boolean {
  return countHeld(subject, [wanted]) > 0;
}

/** A list holds its elements, and a string holds its parts. */
function countHeld(given: Value, wanted: readonly Value[]): number {
  const subject = unwrapped(given);
  if (typeof subject === 'string' && subject.length * wanted.length > 1e8) throw new Fault('the search is too large');
  const elements = new Set(isList(subject) ? subject.map(unwrapped) : []);
  return wanted
    .map(unwrapped)
    .filter((value) =>
      typeof subject === 'string' && typeof value === 'string' ? subject.includes(value) : elements.has(value),
    ).length;
}
