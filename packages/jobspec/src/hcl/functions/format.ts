import { RoostError } from '@roost/shared/errors';
import { isWhole, toBigInt } from '../number.ts';
import { ArgumentError, type Budget } from '../scope.ts';
import {
  asBool,
  asExactNumber,
  asString,
  checkSize,
  isSequence,
  nullValue,
  stringValue,
  type Value,
} from '../value.ts';
import { Arguments, allowingNull, define, type FunctionTable, stringList } from './define.ts';
import { formatFloat } from './format-float.ts';
import { graphemesOf } from './graphemes.ts';
import { encodeJson } from './json.ts';

export function formatFunctions(): FunctionTable {
  return {
    format: allowingNull(define('format, values...', (args, budget) => stringValue(format(args, budget)))),
    formatlist: allowingNull(define('format, values...', formatList)),
  };
}

/** One `%` sequence, such as `%-8.2f`. */
interface Verb {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly letter: string;
}

function format(args: Arguments, budget: Budget): string {
  let next = 1;
  let highest = 0;
  let size = 0;
  const sequence = /%(?:%|([-+# 0]*)(\d*)(?:\.(\d*))?(?:\[(\d+)\])?(.?))/gs;
  const result = args.text(0).replace(sequence, (whole: string, ...groups: (string | undefined)[]) => {
    budget.charge(10);
    if (whole === '%%') return '%';
    const [flags = '', width, precision, position, letter = ''] = groups;
    if (!/[vtbdoxXeEfgGsq]/.test(letter)) {
      throw new ArgumentError(
        0,
        'A % here is not followed by a verb such as s, d, f or v.',
        'Write %% for a percent sign.',
      );
    }
    const index = position === undefined ? next : Number(position);
    if (index < 1 || index >= args.values.length)
      throw new ArgumentError(0, `There is no value ${index} for %${letter}.`);
    next = index + 1;
    highest = Math.max(highest, index);
    const verb = {
      flags,
      width: Number(width),
      precision: precision === undefined ? undefined : Number(precision),
      letter,
    };
    checkSize(size + verb.width + (verb.precision ?? 0));
    const text = args.read(index, (value) => formatValue(value, verb, budget));
    size += text.length;
    checkSize(size);
    budget.chargeSize(text.length);
    return text;
  });
  if (highest < args.values.length - 1) throw new ArgumentError(highest + 1, 'The format has no verb for this value.');
  return result;
}

function formatList(args: Arguments, budget: Budget): Value {
  const [rows = 1, otherLength] = new Set(args.values.filter(isSequence).map((list) => list.items.length));
  if (otherLength !== undefined) {
    throw new RoostError('invalid', `The lists must be equally long, but have ${rows} and ${otherLength} items.`);
  }
  const templateLength = args.text(0).length;
  checkSize(rows * templateLength);
  budget.charge(rows * args.values.length);
  let size = 0;
  const lines = Array.from({ length: rows }, (_, row) => {
    const line = format(
      new Arguments(args.values.map((value) => (isSequence(value) ? (value.items[row] ?? nullValue) : value))),
      budget,
    );
    size += line.length;
    checkSize(size);
    return line;
  });
  return stringList(lines);
}

function formatValue(value: Value, verb: Verb, budget: Budget): string {
  switch (verb.letter) {
    case 'v':
      return padText(verb.flags.includes('#') ? encodeJson(value, budget) : plainly(value, budget), verb, budget);
    case 't':
      return String(asBool(value));
    case 's':
    case 'q': {
      const text = verb.precision
        ? graphemesOf(asString(value), budget).slice(0, verb.precision).join('')
        : asString(value);
      return padText(verb.letter === 'q' ? encodeJson(stringValue(text), budget) : text, verb, budget);
    }
    default:
      return 'bdoxX'.includes(verb.letter) ? formatInteger(value, verb) : formatFraction(value, verb);
  }
}

function plainly(value: Value, budget: Budget): string {
  if (value.kind === 'string') return value.value;
  if (value.kind !== 'number') return encodeJson(value, budget);
  return (value.digits < 0n ? '-' : '') + formatFloat(value, 'g', undefined);
}

function padText(text: string, { flags, width }: Verb, budget: Budget): string {
  if (width === 0) return text;
  const padding = (flags.includes('0') ? '0' : ' ').repeat(Math.max(0, width - graphemesOf(text, budget).length));
  return flags.includes('-') ? text + padding : padding + text;
}

const radixes: Readonly<Record<string, readonly [radix: number, prefix: string]>> = {
  b: [2, '0b'],
  o: [8, '0'],
  x: [16, '0x'],
  X: [16, '0X'],
};

function formatInteger(value: Value, verb: Verb): string {
  const number = asExactNumber(value);
  if (!isWhole(number))
    throw new RoostError('invalid', `%${verb.letter} needs a whole number.`, { hint: 'Use %f or %v.' });
  const [radix, prefix] = radixes[verb.letter] ?? [10, ''];
  const digits = toBigInt(number)
    .toString(radix)
    .replace('-', '')
    .padStart(verb.precision ?? 0, '0');
  const lead = signOf(number.digits, verb) + (verb.flags.includes('#') ? prefix : '');
  // With a precision, the zeros are already there.
  const flags = verb.precision === undefined ? verb.flags : verb.flags.replaceAll('0', '');
  return padNumber(lead, verb.letter === 'X' ? digits.toUpperCase() : digits, { ...verb, flags });
}

function formatFraction(value: Value, verb: Verb): string {
  const number = asExactNumber(value);
  const digits = formatFloat(number, verb.letter.toLowerCase(), verb.precision);
  return padNumber(signOf(number.digits, verb), 'EG'.includes(verb.letter) ? digits.toUpperCase() : digits, verb);
}

function signOf(digits: bigint, { flags }: Verb): string {
  if (digits < 0n) return '-';
  return ['+', ' '].find((sign) => flags.includes(sign)) ?? '';
}

function padNumber(lead: string, digits: string, { flags, width }: Verb): string {
  if (flags.includes('-')) return (lead + digits).padEnd(width);
  return flags.includes('0') ? lead + digits.padStart(width - lead.length, '0') : (lead + digits).padStart(width);
}
