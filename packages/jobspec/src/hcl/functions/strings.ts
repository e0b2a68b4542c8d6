import { itemSize } from '../limits.ts';
import { ArgumentError, type Budget } from '../scope.ts';
import { asItems, asString, checkSize, isSequence, numberValue, stringValue, type Value } from '../value.ts';
import { type Arguments, define, defineText, type FunctionTable, stringList } from './define.ts';
import { graphemesOf } from './graphemes.ts';
import { regexReplace } from './regex.ts';

export function stringFunctions(): FunctionTable {
  return {
    chomp: defineText('text', (text) =>
      text.slice(
        0,
        endWithout(text, (unit) => unit === '\n' || unit === '\r'),
      ),
    ),
    indent: define('spaces, text', (args, budget) => {
      checkSize(args.count(0));
      budget.chargeSize(args.count(0));
      return joined(split(args.text(1), '\n', budget), `\n${' '.repeat(args.count(0))}`);
    }),
    join: define('separator, list, lists...', (args) =>
      joined(args.rest(1, (list) => asItems(list).map(asString)).flat(), args.text(0)),
    ),
    lower: define('text', (args, budget) => changeCase(args.text(0), 'toLowerCase', budget)),
    regex_replace: define('text, pattern, replacement', regexReplace),
    replace: define('text, search, replacement', (args, budget) => {
      const parts = split(args.text(0), args.text(1), budget);
      return joined(args.text(1) === '' ? ['', ...parts, ''] : parts, args.text(2));
    }),
    reverse: define('text', reverse),
    split: define('separator, text', (args, budget) => {
      const parts = split(args.text(1), args.text(0), budget);
      checkSize(parts.length * itemSize);
      return stringList(parts);
    }),
    strlen: define('text', (args, budget) => numberValue(graphemesOf(args.text(0), budget).length)),
    strrev: define('text', reverse),
    substr: define('text, offset, length', substring),
    title: define('text', (args, budget) => {
      budget.charge(args.text(0).length / 4);
      const wordStart = /(?<!\w|[^\p{ASCII}\p{White_Space}])\p{Ll}/gu;
      return stringValue(args.text(0).replace(wordStart, (letter) => caseOf(letter, 'toUpperCase')));
    }),
    trim: define('text, characters', (args, budget) => {
      budget.charge((args.text(0).length + args.text(1).length) / 8);
      const unwanted = new Set(args.text(1));
      return stringValue(trim([...args.text(0)], (character) => unwanted.has(character)));
    }),
    trimprefix: defineText('text, prefix', (text, prefix) =>
      text.startsWith(prefix) ? text.slice(prefix.length) : text,
    ),
    trimspace: defineText('text', (text) => {
      const start = text.search(/\P{White_Space}/u);
      return start === -1
        ? ''
        : text.slice(
            start,
            endWithout(text, (unit) => /\p{White_Space}/u.test(unit)),
          );
    }),
    trimsuffix: defineText('text, suffix', (text, suffix) =>
      text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
    ),
    upper: define('text', (args, budget) => changeCase(args.text(0), 'toUpperCase', budget)),
  };
}

function split(text: string, separator: string, budget: Budget): string[] {
  budget.charge(text.length / 16);
  const parts = separator === '' ? [...text] : text.split(separator);
  budget.charge(parts.length / 4);
  return parts;
}

function joined(parts: readonly string[], separator: string): Value {
  checkSize((parts.length - 1) * separator.length);
  return stringValue(parts.join(separator));
}

function endWithout(characters: ArrayLike<string>, isUnwanted: (character: string) => boolean): number {
  let end = characters.length;
  while (end > 0 && isUnwanted(characters[end - 1] ?? '')) end--;
  return end;
}

function trim(characters: readonly string[], isUnwanted: (character: string) => boolean): string {
  const start = characters.findIndex((character) => !isUnwanted(character));
  return start === -1 ? '' : characters.slice(start, endWithout(characters, isUnwanted)).join('');
}

type CaseChange = 'toLowerCase' | 'toUpperCase';

function changeCase(text: string, change: CaseChange, budget: Budget): Value {
  if (/^\p{ASCII}*$/u.test(text)) return stringValue(text[change]());
  budget.charge(text.length / 2);
  return stringValue(Array.from(text, (character) => caseOf(character, change)).join(''));
}

/** Go changes one character into one, whatever its neighbours: ß stays as it is, and İ becomes i. */
function caseOf(character: string, change: CaseChange): string {
  const [first = character, second] = character[change]();
  return second === undefined || change === 'toLowerCase' ? first : character;
}

function reverse(args: Arguments, budget: Budget): Value {
  if (isSequence(args.value(0))) {
    const hint = 'For a list, write [for i, _ in list : list[length(list) - 1 - i]].';
    throw new ArgumentError(0, 'As in Nomad, this function reverses only strings.', hint);
  }
  return stringValue(graphemesOf(args.text(0), budget).reverse().join(''));
}

function substring(args: Arguments, budget: Budget): Value {
  const [offset, length] = [args.integer(1), args.integer(2)];
  const tail = graphemesOf(args.text(0), budget).slice(offset);
  // After a negative offset, Nomad takes a length of 0 to mean all the rest too.
  const isToEnd = length < 0 || (length === 0 && offset < 0);
  return stringValue((isToEnd ? tail : tail.slice(0, length)).join(''));
}
