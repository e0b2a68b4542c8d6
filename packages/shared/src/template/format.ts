import { bytesOf } from './bytes.ts';
import { quote } from './literals.ts';
import { checkTextLength, Fault } from './template-error.ts';
import { checkWeight, Dictionary, isList, isStruct, unwrapped, type Value } from './value.ts';

/** Go's %v. */
export function show(value: Value): string {
  return typeof value === 'string' ? value : format(value, plain);
}

/** Go's Sprint: a space goes between two operands when neither is a string. */
export function sprint(values: readonly Value[]): string {
  checkWeight(values);
  const isSpaced = (at: number): boolean =>
    at > 0 && typeof values[at] !== 'string' && typeof values[at - 1] !== 'string';
  return values.map((value, at) => (isSpaced(at) ? ' ' : '') + show(value)).join('');
}

/** Go's Sprintf, with its marks for a wrong verb and for missing and extra operands. */
export function sprintf(layout: string, values: readonly Value[]): string {
  checkWeight(values);
  let next = 0;
  let isReordered = false;
  let length = 0;
  const size = (written: string | undefined): number | undefined => {
    if (written === undefined) return undefined;
    const amount = Number(written === '*' ? values[next++] : written);
    if (!(Math.abs(amount) <= 10_000)) throw new Fault('a width or precision must be a number up to 10000');
    return amount;
  };
  const pattern = /%([-+# 0]*)(\d+|\*)?(?:\.(\d*|\*(?=.)))?(?:\[(\d+)\])?(\*?.|$)/gsu;
  const text = layout.replace(
    pattern,
    (_, flags: string, wide?: string, precise?: string, index?: string, tail = '') => {
      if (tail === '%') return '%';
      if (tail === '') return '%!(NOVERB)';
      const width = size(wide) ?? 0;
      const precision = size(tail.length > 1 && tail.startsWith('*') ? '*' : precise);
      const verb = tail.replace(/^\*(?=.)/, '');
      if (index !== undefined) [next, isReordered] = [Number(index) - 1, true];
      const value = values[next++];
      if (value === undefined) return `%!${verb}(${index === undefined ? 'MISSING' : 'BADINDEX'})`;
      const piece = format(value, { verb, flags: width < 0 ? `${flags}-` : flags, width: Math.abs(width), precision });
      length += piece.length;
      checkTextLength(length);
      return piece;
    },
  );
  if (isReordered || next >= values.length) return text;
  return `${text}%!(EXTRA ${values.slice(next).map(typed).join(', ')})`;
}

export function goTypeOf(value: Value): string {
  if (value === null) return '<nil>';
  if (isList(value)) return '[]interface {}';
  if (value instanceof Dictionary) return 'map[string]interface {}';
  const names: Readonly<Record<string, string>> = {
    bigint: 'int',
    number: 'float64',
    boolean: 'bool',
    string: 'string',
  };
  return names[typeof value] ?? 'struct';
}

interface Directive {
  readonly verb: string;
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
}

const plain: Directive = { verb: 'v', flags: '', width: 0, precision: undefined };

function typed(value: Value): string {
  return value === null ? '<nil>' : `${goTypeOf(value)}=${show(value)}`;
}

function format(whole: Value, directive: Directive): string {
  if (directive.verb === 'T') return pad(goTypeOf(whole), directive);
  checkWeight(whole);
  let length = 0;
  const visit = (given: Value): string => {
    const value = unwrapped(given);
    if (isList(value)) return `[${value.map(visit).join(' ')}]`;
    if (value instanceof Dictionary)
      return `map[${value
        .sorted()
        .map((entry) => entry.map(visit).join(':'))
        .join(' ')}]`;
    if (isStruct(value)) {
      const label = (name: string): string => (directive.flags.includes('+') ? `${name}:` : '');
      return `{${Object.entries(value.fields)
        .map(([name, field]) => label(name) + visit(field))
        .join(' ')}}`;
    }
    const text = formatScalar(value, directive) ?? `%!${directive.verb}(${typed(value)})`;
    length += text.length;
    checkTextLength(length);
    return text;
  };
  return visit(whole);
}

function formatScalar(value: null | boolean | bigint | number | string, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive;
  if (value === null) return verb === 'v' ? pad('<nil>', directive) : undefined;
  if (typeof value === 'boolean') return 'vt'.includes(verb) ? pad(String(value), directive) : undefined;
  if (typeof value === 'bigint') return formatInteger(value, directive);
  if (typeof value === 'number') {
    const digits = floatDigits(Math.abs(value), verb, precision);
    return digits && signed(value < 0 || Object.is(value, -0), digits, directive);
  }
  const text = precision === undefined ? value : [...value].slice(0, precision).join('');
  if (verb === 'q' || (verb === 'v' && flags.includes('#'))) return pad(quote(text), directive);
  if ('xX'.includes(verb)) return pad(inCaseOf(verb, bytesOf(text).toString('hex')), directive);
  return 'vs'.includes(verb) ? pad(text, directive) : undefined;
}

const bases: Readonly<Record<string, readonly [number, string]>> = {
  v: [10, ''],
  d: [10, ''],
  b: [2, '0b'],
  o: [8, '0'],
  x: [16, '0x'],
  X: [16, '0X'],
};

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, precision = 0 } = directive;
  if (verb === 'c' || verb === 'q') {
    const character = String.fromCodePoint(value >= 0n && value <= 0x10ffffn ? Number(value) : 0xfffd);
    return pad(verb === 'c' ? character : quote(character, "'"), directive);
  }
  const [base, prefix] = bases[verb] ?? [];
  if (base === undefined) return undefined;
  const digits = inCaseOf(verb, (value < 0n ? -value : value).toString(base)).padStart(precision, '0');
  return signed(value < 0n, (flags.includes('#') ? prefix : '') + digits, directive);
}

function floatDigits(size: number, verb: string, precision: number | undefined): string | undefined {
  if (!'vfFeEgG'.includes(verb)) return undefined;
  if (!Number.isFinite(size)) return Number.isNaN(size) ? 'NaN' : 'Inf';
  const places = Math.min(precision ?? 6, 100);
  const scientific = (text: string): string => inCaseOf(verb, text.replace(/e([+-])(\d)$/, 'e$10$2'));
  if ('fF'.includes(verb)) return fixed(size, places);
  if ('eE'.includes(verb)) return scientific(size.toExponential(places));
  const rounded = precision === undefined ? size : Number(size.toPrecision(Math.max(places, 1)));
  const exponent = Number(rounded.toExponential().split('e')[1]);
  return exponent < -4 || exponent >= Math.max(places, 1) ? scientific(rounded.toExponential()) : String(rounded);
}

/** JavaScript rounds an exact half up, and Go to the even digit: 2.5 is "2", and 0.125 is "0.12". */
function fixed(size: number, places: number): string {
  if (size >= 1e21) return BigInt(size) + (0).toFixed(places).slice(1);
  const exact = size.toFixed(100);
  const cut = exact.indexOf('.') + 1 + places;
  const kept = exact.slice(0, cut).replace(/\.$/, '');
  return /^50*$/.test(exact.slice(cut)) && Number(kept.at(-1)) % 2 === 0 ? kept : size.toFixed(places);
}

function inCaseOf(verb: string, text: string): string {
  return verb === verb.toUpperCase() ? text.toUpperCase() : text;
}

function signed(isNegative: boolean, digits: string, directive: Directive): string {
  const { verb, flags, width } = directive;
  const sign = isNegative ? '-' : flags.includes('+') && verb !== 'v' ? '+' : flags.includes(' ') ? ' ' : '';
  if (flags.includes('0') && !flags.includes('-')) return sign + digits.padStart(width - sign.length, '0');
  return pad(sign + digits, directive);
}

function pad(text: string, { flags, width }: Directive): string {
  if (width === 0) return text;
  const gap = Math.max(0, width - [...text].length);
  return flags.includes('-') ? text + ' '.repeat(gap) : (flags.includes('0') ? '0' : ' ').repeat(gap) + text;
}
