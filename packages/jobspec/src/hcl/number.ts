import { RoostError } from '@roost/shared/errors';

/**
 * HCL's numbers are far more precise than doubles: 0.1 + 0.2 is 0.3, and 64-bit ids keep every digit.
 * A number is therefore `digits × 10^exponent`, rounded to as many digits as cty's 512 bits hold.
 */
export interface NumberValue {
  readonly kind: 'number';
  /** The nearest double. */
  readonly value: number;
  /** Never ends in a zero, so equal numbers have equal fields. */
  readonly digits: bigint;
  readonly exponent: number;
}

const precisionDigits = 154;
/** A quotient keeps a few more, so that the next operation rounds its error away: 10 / 3 * 3 is 10. */
const quotientDigits = 160;
export const maxExponent = 1000;

export function numberValue(value: number | bigint): NumberValue {
  const number = parseNumber(String(value));
  if (!number) throw new RoostError('invalid', 'The result is not a finite number.');
  return number;
}

/** Reads decimal text such as `-1.5e3`; undefined for anything else. */
export function parseNumber(text: string): NumberValue | undefined {
  if (text.length > 3 * maxExponent) return undefined;
  const match = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/.exec(text);
  if (!match) return undefined;
  const [, sign = '', whole = '', fraction = '', exponent = '0'] = match;
  return rounded(BigInt(sign + whole + fraction), Number(exponent) - fraction.length);
}

/** Every digit, never an exponent: 1e21 is written with 21 zeros. */
export function formatNumber({ digits, exponent }: NumberValue): string {
  const sign = digits < 0n ? '-' : '';
  const text = magnitude(digits).toString();
  if (exponent >= 0) return sign + text + '0'.repeat(exponent);
  const padded = text.padStart(1 - exponent, '0');
  return `${sign}${padded.slice(0, exponent)}.${padded.slice(exponent)}`;
}

export function isWhole(number: NumberValue): boolean {
  return number.exponent >= 0;
}

/** Drops the fraction. */
export function toBigInt({ digits, exponent }: NumberValue): bigint {
  return exponent >= 0 ? digits * powerOfTen(exponent) : digits / powerOfTen(-exponent);
}

export function compareNumbers(left: NumberValue, right: NumberValue): number {
  if (left.value !== right.value) return left.value < right.value ? -1 : 1;
  const [a, b] = aligned(left, right);
  return Number(a > b) - Number(a < b);
}

export function negate(number: NumberValue): NumberValue {
  return { ...number, value: 0 - number.value, digits: -number.digits };
}

export function add(left: NumberValue, right: NumberValue): NumberValue {
  const [a, b, exponent] = aligned(left, right);
  return rounded(a + b, exponent);
}

export function subtract(left: NumberValue, right: NumberValue): NumberValue {
  return add(left, negate(right));
}

export function multiply(left: NumberValue, right: NumberValue): NumberValue {
  return rounded(left.digits * right.digits, left.exponent + right.exponent);
}

export function divide(left: NumberValue, right: NumberValue): NumberValue {
  if (right.digits === 0n) throw new RoostError('invalid', 'Cannot divide by zero.');
  const extra = 2 * quotientDigits + 2;
  return rounded(
    (left.digits * powerOfTen(extra)) / right.digits,
    left.exponent - right.exponent - extra,
    quotientDigits,
  );
}

/** Has the sign of `left`. As in cty, dividing by zero leaves all of `left`. */
export function remainder(left: NumberValue, right: NumberValue): NumberValue {
  if (right.digits === 0n) return left;
  const [a, b, exponent] = aligned(left, right);
  return rounded(a % b, exponent);
}

function aligned(left: NumberValue, right: NumberValue): [bigint, bigint, number] {
  const exponent = Math.min(left.exponent, right.exponent);
  return [
    left.digits * powerOfTen(left.exponent - exponent),
    right.digits * powerOfTen(right.exponent - exponent),
    exponent,
  ];
}

function rounded(exactDigits: bigint, exactExponent: number, precision = precisionDigits): NumberValue {
  if (exactDigits === 0n) return { kind: 'number', value: 0, digits: 0n, exponent: 0 };
  const exact = magnitude(exactDigits).toString();
  const dropped = Math.max(0, exact.length - precision);
  const roundsUp = exact.charAt(precision) >= '5';
  const kept = roundsUp ? String(BigInt(exact.slice(0, precision)) + 1n) : exact.slice(0, precision);
  let end = kept.length;
  while (kept[end - 1] === '0') end--;
  const exponent = exactExponent + dropped + kept.length - end;
  if (Math.abs(exponent + end - 1) > maxExponent) {
    throw new RoostError('too-large', `This number is outside the range from 1e-${maxExponent} to 1e${maxExponent}.`);
  }
  const text = (exactDigits < 0n ? '-' : '') + kept.slice(0, end);
  return { kind: 'number', value: Number(`${text}e${exponent}`), digits: BigInt(text), exponent };
}

function powerOfTen(exponent: number): bigint {
  return 10n ** BigInt(exponent);
}

function magnitude(digits: bigint): bigint {
  return digits < 0n ? -digits : digits;
}
