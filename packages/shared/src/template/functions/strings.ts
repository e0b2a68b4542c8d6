import type { Library } from '../context.ts';
import { checkListLength, checkTextLength, Fault } from '../template-error.ts';
import { isList, stringDictionary, unwrapped, type Value } from '../value.ts';
import { any, count, fixed, list, text } from './define.ts';

/** consul-template's. The subject comes last, so that it can be piped. */
export const stringFunctions = {
  toLower: fixed([text], (subject) => subject.toLowerCase()),
  toUpper: fixed([text], (subject) => subject.toUpperCase()),
  toTitle: fixed([text], (subject) => subject.replace(/(?<![\p{L}\p{N}_])\p{L}/gu, (letter) => letter.toUpperCase())),
  trimSpace: fixed([text], (subject) => subject.trim()),
  trim: fixed([text, text], (cutset, subject) => {
    const [cut, characters] = [new Set(cutset), [...subject]];
    const isKept = (character: string): boolean => !cut.has(character);
    return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join('');
  }),
  trimPrefix: fixed([text, text], (prefix, subject) => subject.slice(subject.startsWith(prefix) ? prefix.length : 0)),
  trimSuffix: fixed([text, text], (suffix, subject) =>
    subject.slice(0, subject.length - (subject.endsWith(suffix) ? suffix.length : 0)),
  ),
  replaceAll: fixed([text, text, text], (from, to, subject) =>
    joinText(from === '' ? ['', ...subject, ''] : subject.split(from), to),
  ),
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
  const parts = separator === '' ? [...subject] : subject.split(separator);
  checkListLength(parts.length);
  return parts;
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
