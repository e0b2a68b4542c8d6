import { RoostError } from '@roost/shared/errors';
import { add, compareNumbers, isWhole, maxExponent, type NumberValue, negate, toBigInt } from '../number.ts';
import { ArgumentError, type Budget } from '../scope.ts';
import { asExactNumber, asNumber, listValue, mismatch, numberValue, type Value } from '../value.ts';
import { type Arguments, define, type FunctionTable } from './define.ts';

export function numberFunctions(): FunctionTable {
  return {
    abs: define('number', (args) => {
      const number = args.read(0, asExactNumber);
      return number.digits < 0n ? negate(number) : number;
    }),
    ceil: define('number', (args) => negate(floor(negate(args.read(0, asExactNumber))))),
    floor: define('number', (args) => floor(args.read(0, asExactNumber))),
    log: define('number, base', (args) =>
      numberValue(Math.log(args.read(0, asNumber)) / Math.log(args.read(1, asNumber))),
    ),
    max: define('number, numbers...', (args) =>
      args.rest(0, asExactNumber).reduce((a, b) => (compareNumbers(a, b) < 0 ? b : a)),
    ),
    min: define('number, numbers...', (args) =>
      args.rest(0, asExactNumber).reduce((a, b) => (compareNumbers(a, b) > 0 ? b : a)),
    ),
    parseint: define('text, base', parseInteger),
    pow: define('number, power', (args) => numberValue(args.read(0, asNumber) ** args.read(1, asNumber))),
    range: define('start, [limit], [step]', range),
    signum: define('number', (args) => numberValue(Math.sign(args.integer(0)))),
  };
}

function floor(number: NumberValue): NumberValue {
  return isWhole(number) ? number : numberValue(toBigInt(number) - (number.digits < 0n ? 1n : 0n));
}

const digitSymbols = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

function parseInteger(args: Arguments, budget: Budget): Value {
  if (args.value(0).kind !== 'string') throw mismatch('a string', args.value(0));
  const text = args.text(0);
  const base = args.integer(1);
  if (base < 2 || base > digitSymbols.length) throw new ArgumentError(1, 'The base must be from 2 to 62.');
  if (text.length > maxExponent) throw new RoostError('too-large', `This number has more than ${maxExponent} digits.`);
  budget.charge(text.length);
  // Up to base 36 a letter means the same in both cases.
  const digits = [...(base <= 36 ? text.toLowerCase() : text).replace(/^[+-]/, '')].map((digit) =>
    digitSymbols.indexOf(digit),
  );
  if (digits.length === 0 || digits.some((digit) => digit < 0 || digit >= base)) {
    throw new ArgumentError(0, `This is not a whole number in base ${base}.`);
  }
  const magnitude = digits.reduce((total, digit) => total * BigInt(base) + BigInt(digit), 0n);
  return numberValue(text.startsWith('-') ? -magnitude : magnitude);
}

/** Nomad's limit. */
export const maxRangeLength = 1024;

function range(args: Arguments, budget: Budget): Value {
  const zero = numberValue(0);
  const numbers = args.rest(0, asExactNumber);
  const [start = zero, limit = zero, givenStep] = numbers.length === 1 ? [zero, ...numbers] : numbers;
  const step = givenStep ?? numberValue(compareNumbers(limit, start) < 0 ? -1 : 1);
  const direction = compareNumbers(step, zero);
  if (direction === 0 || compareNumbers(start, limit) === direction) {
    throw new ArgumentError(2, 'This step never leads from the start to the limit.');
  }
  const items: Value[] = [];
  for (let number = start; compareNumbers(limit, number) === direction; number = add(number, step)) {
    if (items.length === maxRangeLength) {
      throw new RoostError('invalid', `A range may hold at most ${maxRangeLength} numbers.`, {
        hint: 'Join several with concat().',
      });
    }
    budget.charge(1);
    items.push(number);
  }
  return listValue(items);
}
