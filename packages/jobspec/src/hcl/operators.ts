import { add, compareNumbers, divide, multiply, type NumberValue, remainder, subtract } from './number.ts';
import { at, type Range } from './place.ts';
import type { Budget } from './scope.ts';
import type { BinaryOperator } from './syntax.ts';
import { asBool, asExactNumber, boolValue, equals, sizeOf, type Value } from './value.ts';

export interface Operand {
  readonly value: Value;
  readonly range: Range;
}

/** Arithmetic on exact decimals is several times the work of an ordinary step. */
const operatorSteps = 5;

export function applyOperator(operator: BinaryOperator, left: Operand, right: Operand, budget: Budget): Value {
  budget.charge(operator === '/' ? 4 * operatorSteps : operatorSteps);
  budget.chargeSize(sizeOf(left.value) + sizeOf(right.value));
  if (operator === '==' || operator === '!=') return boolValue(equals(left.value, right.value) === (operator === '=='));
  if (operator === '&&' || operator === '||') {
    const a = read(left, asBool);
    const b = read(right, asBool);
    return boolValue(operator === '&&' ? a && b : a || b);
  }
  return onNumbers[operator](read(left, asExactNumber), read(right, asExactNumber));
}

type NumberOperator = Exclude<BinaryOperator, '==' | '!=' | '&&' | '||'>;

const onNumbers: Record<NumberOperator, (a: NumberValue, b: NumberValue) => Value> = {
  '<': (a, b) => boolValue(compareNumbers(a, b) < 0),
  '<=': (a, b) => boolValue(compareNumbers(a, b) <= 0),
  '>': (a, b) => boolValue(compareNumbers(a, b) > 0),
  '>=': (a, b) => boolValue(compareNumbers(a, b) >= 0),
  '+': add,
  '-': subtract,
  '*': multiply,
  '/': divide,
  '%': remainder,
};

function read<Result>({ value, range }: Operand, as: (value: Value) => Result): Result {
  return at(range, () => as(value));
}
