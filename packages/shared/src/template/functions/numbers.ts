import type { Library, TemplateFunction } from '../context.ts';
import { parseNumber } from '../literals.ts';
import { checkListLength, Fault } from '../template-error.ts';
import { unwrapped, type Value } from '../value.ts';
import { fixed, numeric, text, variadic, whole } from './define.ts';

type Operation<T> = (a: T, b: T) => T;

const plus: Operation<bigint> = (a, b) => a + b;
const minus: Operation<bigint> = (a, b) => a - b;
const times: Operation<bigint> = (a, b) => a * b;
const quotient: Operation<bigint> = (a, b) => a / divisor(b);
const remainder: Operation<bigint> = (a, b) => a % divisor(b);
const least: Operation<bigint> = (a, b) => (a - b < 0n ? a : b);
const greatest: Operation<bigint> = (a, b) => (a - b > 0n ? a : b);

export const numberFunctions: Library = {
  add: piped(plus, (a, b) => a + b),
  subtract: piped(minus, (a, b) => a - b),
  multiply: piped(times, (a, b) => a * b),
  divide: piped(quotient, (a, b) => a / b),
  modulo: fixed([whole, whole], (by, subject) => remainder(BigInt(subject), BigInt(by))),
  minimum: piped(least, Math.min),
  maximum: piped(greatest, Math.max),
  loop: variadic([looseWhole], looseWhole, (first, [end, extra]) => {
    if (extra !== undefined) throw new Fault('it takes 1 or 2 arguments');
    return end === undefined ? sequence(0, first, 1) : sequence(first, end, 1);
  }),
  parseInt: fixed([text], (subject) => parseInteger(subject, /^[+-]?\d{1,30}$/, BigInt.asIntN)),
  parseUint: fixed([text], (subject) => parseInteger(subject, /^\d{1,30}$/, BigInt.asUintN)),
  parseFloat: fixed([text], (subject) => {
    if (/^[\d.eE+-]*$/.test(subject) && Number.isFinite(Number(subject))) return Number(subject);
    throw new Fault('the text is not a number');
  }),
  parseBool: fixed([text], (subject) => {
    if (/^(1|t|T|true|True|TRUE)$/.test(subject)) return true;
    if (/^(0|f|F|false|False|FALSE|)$/.test(subject)) return false;
    throw new Fault('the text is not true or false');
  }),

  sprig_add: folding(plus),
  sprig_sub: folding(minus),
  sprig_mul: folding(times),
  sprig_div: folding(quotient),
  sprig_mod: folding(remainder),
  sprig_min: folding(least),
  sprig_max: folding(greatest),
  sprig_add1: fixed([castInteger], (value) => value + 1n),
  sprig_addf: foldingFloats((a, b) => a + b),
  sprig_subf: foldingFloats((a, b) => a - b),
  sprig_mulf: foldingFloats((a, b) => a * b),
  sprig_divf: foldingFloats((a, b) => a / b),
  sprig_floor: fixed([castFloat], Math.floor),
  sprig_ceil: fixed([castFloat], Math.ceil),
  sprig_round: fixed([castFloat, whole], (value, places) => Math.round(value * 10 ** places) / 10 ** places),
  sprig_int: fixed([castInteger], (value) => value),
  sprig_int64: fixed([castInteger], (value) => value),
  sprig_atoi: fixed([text], (subject) => (/^[+-]?\d{1,18}$/.test(subject) ? BigInt(subject) : 0n)),
  sprig_float64: fixed([castFloat], (value) => value),
  sprig_until: fixed([whole], (end) => sequence(0, end, end < 0 ? -1 : 1)),
  sprig_untilStep: fixed([whole, whole, whole], sequence),
};

/** The second argument is the subject: `5 | subtract 2` is 3. One float makes the result a float. */
function piped(onIntegers: Operation<bigint>, onFloats: Operation<number>): TemplateFunction {
  return fixed([numeric, numeric], (operand, subject) =>
    typeof subject === 'bigint' && typeof operand === 'bigint'
      ? BigInt.asIntN(64, onIntegers(subject, operand))
      : onFloats(Number(subject), Number(operand)),
  );
}

function folding(operation: Operation<bigint>): TemplateFunction {
  return variadic([castInteger], castInteger, (first, rest) =>
    rest.reduce((a, b) => BigInt.asIntN(64, operation(a, b)), first),
  );
}

/** Sprig works in decimals, where 0.1 + 0.2 is 0.3. */
function foldingFloats(operation: Operation<number>): TemplateFunction {
  return variadic([castFloat], castFloat, (first, rest) => Number(rest.reduce(operation, first).toPrecision(15)));
}

function divisor(value: bigint): bigint {
  if (value === 0n) throw new Fault('it cannot divide by zero');
  return value;
}

function sequence(start: number, end: number, step: number): bigint[] {
  const length = step === 0 ? 0 : Math.max(0, Math.ceil((end - start) / step));
  checkListLength(length);
  return Array.from({ length }, (_, at) => BigInt(start + at * step));
}

function parseInteger(subject: string, pattern: RegExp, fit: (bits: number, value: bigint) => bigint): bigint {
  if (subject === '' || (pattern.test(subject) && fit(64, BigInt(subject)) === BigInt(subject))) return BigInt(subject);
  throw new Fault('the text is not a whole number that fits');
}

function looseWhole(given: Value): number {
  const value = unwrapped(given);
  return whole(typeof value === 'string' ? parseInteger(value, /^[+-]?\d{1,30}$/, BigInt.asIntN) : value);
}

/** Sprig takes anything for a number, and what it cannot read is 0. */
function castFloat(given: Value): number {
  const value = unwrapped(given);
  return typeof value === 'object' ? 0 : Number(value) || 0;
}

function castInteger(given: Value): bigint {
  const value = unwrapped(given);
  const number = typeof value === 'string' ? parseNumber(value.replace(/\.0+$/, '')) : value;
  if (typeof number === 'bigint') return number;
  return typeof value === 'string' || !Number.isFinite(castFloat(value)) ? 0n : BigInt(Math.trunc(castFloat(value)));
}
