import { posix } from 'node:path';
import { baseNameOf, cleanPath, dirNameOf } from '../../go-text.ts';
import type { Library, TemplateFunction } from '../context.ts';
import { show } from '../format.ts';
import { quote } from '../literals.ts';
import { checkTextLength } from '../template-error.ts';
import { checkWeight, isList, stringDictionary, type Value } from '../value.ts';
import { any, count, fixed, text, variadic, whole } from './define.ts';
import { joinText, splitText, stringFunctions } from './strings.ts';

const digits = '0123456789';
const letters = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

/** By their names in Sprig. */
export const sprigStrings: Library = {
  lower: stringFunctions.toLower,
  upper: stringFunctions.toUpper,
  title: stringFunctions.toTitle,
  trim: stringFunctions.trimSpace,
  trimAll: stringFunctions.trim,
  trimPrefix: stringFunctions.trimPrefix,
  trimSuffix: stringFunctions.trimSuffix,
  replace: stringFunctions.replaceAll,
  contains: fixed([text, text], (part, subject) => subject.includes(part)),
  hasPrefix: fixed([text, text], (prefix, subject) => subject.startsWith(prefix)),
  hasSuffix: fixed([text, text], (suffix, subject) => subject.endsWith(suffix)),
  nospace: fixed([text], (subject) => subject.replace(/\s+/g, '')),
  repeat: fixed([count, text], (times, subject) => {
    checkTextLength(times * subject.length);
    return subject.repeat(times);
  }),
  substr: fixed([whole, whole, text], (start, end, subject) =>
    subject.slice(Math.max(0, start), end < 0 ? undefined : end),
  ),
  trunc: fixed([whole, text], (length, subject) => (length < 0 ? subject.slice(length) : subject.slice(0, length))),
  indent: fixed([count, text], indent),
  nindent: fixed([count, text], (width, subject) => `\n${indent(width, subject)}`),
  quote: variadic([], any, (values) =>
    shown(values)
      .map((value) => quote(value))
      .join(' '),
  ),
  squote: variadic([], any, (values) =>
    shown(values)
      .map((value) => `'${value}'`)
      .join(' '),
  ),
  cat: variadic([], any, (values) => shown(values).join(' ')),
  toString: fixed([any], show),
  toStrings: fixed([any], shown),
  join: fixed([text, any], (separator, values) => joinText(shown(values), separator)),
  sortAlpha: fixed([any], (values) => shown(values).sort()),
  splitList: fixed([text, text], (separator, subject) => splitText(subject, separator)),
  split: fixed([text, text], (separator, subject) =>
    stringDictionary(Object.fromEntries(splitText(subject, separator).map((part, at) => [`_${at}`, part]))),
  ),
  snakecase: fixed([text], (subject) => wordsIn(subject).join('_')),
  kebabcase: fixed([text], (subject) => wordsIn(subject).join('-')),
  camelcase: fixed([text], (subject) =>
    wordsIn(subject)
      .map((word) => word.charAt(0).toUpperCase() + word.slice(1))
      .join(''),
  ),
  plural: fixed([text, text, whole], (one, many, amount) => (amount === 1 ? one : many)),
  base: fixed([text], baseNameOf),
  dir: fixed([text], dirNameOf),
  ext: fixed([text], (path) => posix.extname(`x${path.slice(path.lastIndexOf('/') + 1)}`)),
  clean: fixed([text], cleanPath),
  isAbs: fixed([text], (path) => path.startsWith('/')),
  randAlphaNum: randomText(letters + digits),
  randAlpha: randomText(letters),
  randNumeric: randomText(digits),
  randInt: fixed([whole, whole], (least, end, { random }) => BigInt(least + random(Math.max(1, end - least)))),
  uuidv4: fixed([], ({ random }) =>
    'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (mark) =>
      (mark === 'x' ? random(16) : 8 + random(4)).toString(16),
    ),
  ),
};

/** Unlike consul-template's, it indents empty lines too. */
function indent(width: number, subject: string): string {
  checkTextLength(width);
  const margin = ' '.repeat(width);
  return margin + joinText(subject.split('\n'), `\n${margin}`);
}

function shown(values: Value): string[] {
  checkWeight(values);
  return (isList(values) ? values : [values]).filter((value) => value !== null).map(show);
}

function wordsIn(subject: string): string[] {
  return subject.split(/[\s_-]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/).map((word) => word.toLowerCase());
}

function randomText(alphabet: string): TemplateFunction {
  return fixed([count], (length, { charge, random }) => {
    charge(length * 50);
    return Array.from({ length }, () => alphabet.charAt(random(alphabet.length))).join('');
  });
}
