import { RoostError } from '@roost/shared/errors';
import { callFunction, tentatively } from './call.ts';
import { getAttribute, getIndex, pairsOf, quoteKey, suggest } from './members.ts';
import { negate } from './number.ts';
import { applyOperator } from './operators.ts';
import { at, errorAt, type Range } from './place.ts';
import { childScope, type Scope } from './scope.ts';
import { type Expression, type ExpressionOf, isFixedStep, type Loop, type Step } from './syntax.ts';
import { anyType, convert, type Type, typeOf, unify } from './types.ts';
import {
  asBool,
  asExactNumber,
  asString,
  boolValue,
  checkSize,
  isMapping,
  isSequence,
  listValue,
  objectValue,
  sizeOf,
  stringValue,
  tupleValue,
  type Value,
} from './value.ts';

export function evaluate(expression: Expression, scope: Scope): Value {
  const value = valueFor(expression, scope);
  // The caller will copy or print the value, and a dynamic block may ask for the same large one many times.
  at(expression.range, () => scope.budget.chargeSize(sizeOf(value)));
  return value;
}

function valueFor(expression: Expression, scope: Scope): Value {
  return at(expression.range, () => {
    scope.budget.charge(1);
    return compute(expression, scope);
  });
}

/** Evaluates and converts, so that a value of the wrong type is shown at its own expression. */
function read<Result>(expression: Expression, scope: Scope, as: (value: Value) => Result): Result {
  const value = valueFor(expression, scope);
  return at(expression.range, () => {
    scope.budget.chargeSize(sizeOf(value));
    return as(value);
  });
}

function compute(expression: Expression, scope: Scope): Value {
  switch (expression.kind) {
    case 'literal':
      return expression.value;
    case 'variable':
      return lookUp(expression.name, scope) ?? undefinedVariable(expression, expression.range, scope);
    case 'parentheses':
      return valueFor(expression.inner, scope);
    case 'template':
      return joinText(expression.parts, (part) => read(part, scope, asString));
    case 'template-for':
      return joinText(iterate(expression, scope), (inner) => read(expression.body, inner, asString));
    case 'tuple':
      return tupleValue(expression.items.map((item) => valueFor(item, scope)));
    case 'object':
      return objectValue(
        expression.entries.map(({ key, value }) => [read(key, scope, asString), valueFor(value, scope)]),
      );
    case 'traversal':
      return traverse(expression, scope);
    case 'unary':
      if (expression.operator === '!') return boolValue(!read(expression.operand, scope, asBool));
      return negate(read(expression.operand, scope, asExactNumber));
    case 'operations':
      return operate(expression, scope);
    case 'conditional':
      return choose(expression, scope);
    case 'call':
      return callFunction(expression, scope, valueFor);
    case 'for':
      return expression.key ? collectObject(expression, expression.key, scope) : collectTuple(expression, scope);
  }
}

function lookUp(name: string, scope: Scope | undefined): Value | undefined {
  return scope && (scope.variables.get(name) ?? lookUp(name, scope.parent));
}

function undefinedVariable({ name, range }: ExpressionOf<'variable'>, traversal: Range, scope: Scope): Value {
  const text = paddedText(traversal);
  scope.budget.chargeSize(text.length);
  const value = scope.undefinedVariable?.(text, name);
  if (value) return value;
  const hint = suggest(name, namesIn(scope), scope) ?? 'If it is meant as text, put it in double quotes.';
  throw errorAt(range, `There is no variable named "${name}".`, hint);
}

/** Nomad keeps `${ attr.x }` with its spaces, when nothing else is between the braces. */
function paddedText({ source: { text }, start, end }: Range): string {
  let from = start;
  let to = end;
  while (text[from - 1] === ' ' && start - from < maxPadding) from--;
  while (text[to] === ' ' && to - end < maxPadding) to++;
  return text.endsWith('${', from) && text[to] === '}' ? text.slice(from, to) : text.slice(start, end);
}

const maxPadding = 100;

function namesIn(scope: Scope | undefined): string[] {
  return scope ? [...scope.variables.keys(), ...namesIn(scope.parent)] : [];
}

function joinText<Item>(items: Iterable<Item>, textFor: (item: Item) => string): Value {
  let text = '';
  for (const item of items) {
    text += textFor(item);
    checkSize(text.length);
  }
  return stringValue(text);
}

function traverse({ source, steps }: ExpressionOf<'traversal'>, scope: Scope): Value {
  if (source.kind !== 'variable' || lookUp(source.name, scope)) return follow(valueFor(source, scope), steps, scope);
  const computedAt = steps.findIndex((step) => !isFixedStep(step));
  const fixedCount = computedAt === -1 ? steps.length : computedAt;
  const { end } = steps[fixedCount - 1]?.range ?? source.range;
  const value = undefinedVariable(source, { ...source.range, end }, scope);
  if (steps.slice(fixedCount).every((step) => step.kind === 'splat' && step.each.length === 0)) {
    return follow(value, steps.slice(fixedCount), scope);
  }
  const hint = 'Only fixed names and keys can follow a name that is filled in when the task runs.';
  throw errorAt(
    source.range,
    `There is no variable named "${source.name}".`,
    suggest(source.name, namesIn(scope), scope) ?? hint,
  );
}

function follow(start: Value, steps: readonly Step[], scope: Scope): Value {
  scope.budget.charge(1 + steps.length);
  return steps.reduce((value, step) => at(step.range, () => takeStep(value, step, scope)), start);
}

function takeStep(value: Value, step: Step, scope: Scope): Value {
  if (step.kind === 'attribute') return getAttribute(value, step.name, scope);
  if (step.kind === 'index') return read(step.key, scope, (key) => getIndex(value, key, scope));
  // A splat treats null as no items, and any other single value as one item.
  if (value.kind === 'null') return tupleValue([]);
  const items = (isSequence(value) ? value.items : [value]).map((item) => follow(item, step.each, scope));
  return value.kind === 'list' || value.kind === 'set' ? listValue(items) : tupleValue(items);
}

/** As in Nomad, `&&` and `||` evaluate both sides. */
function operate({ first, rest }: ExpressionOf<'operations'>, scope: Scope): Value {
  let left = { value: valueFor(first, scope), range: first.range };
  for (const { operator, operand } of rest) {
    const right = { value: valueFor(operand, scope), range: operand.range };
    const value = applyOperator(operator, left, right, scope.budget);
    left = { value, range: { ...first.range, end: operand.range.end } };
  }
  return left.value;
}

/** The result has a type that fits both branches: `true ? 1 : "a"` is "1". */
function choose({ condition, whenTrue, whenFalse }: ExpressionOf<'conditional'>, scope: Scope): Value {
  const isTrue = read(condition, scope, asBool);
  const value = valueFor(isTrue ? whenTrue : whenFalse, scope);
  const otherType = typeOfUnchosen(isTrue ? whenFalse : whenTrue, scope);
  const isSameSimpleType = otherType.kind === value.kind && !isSequence(value) && !isMapping(value);
  if (otherType.kind === 'any' || isSameSimpleType) return value;
  scope.budget.chargeSize(conversionCost * sizeOf(value));
  const type = unify([typeOf(value), otherType]);
  if (type) return convert(value, type);
  throw new RoostError('invalid', 'The two results of this condition have types that do not fit together.', {
    hint: 'Give both results, and the items inside them, the same type, or make one of them null.',
  });
}

/** How much more work it is to convert a value than to read it. */
const conversionCost = 16;

/** The branch that was not chosen may fail: `x == null ? "" : x.name`. */
function typeOfUnchosen(branch: Expression, scope: Scope): Type {
  if (branch.kind === 'template') return { kind: 'string' };
  try {
    return typeOf(tentatively(branch, scope, evaluate));
  } catch (error) {
    if (error instanceof RoostError && error.code !== 'too-large') return anyType;
    throw error;
  }
}

/** Gives a scope for each turn of the loop that passes the filter. */
function iterate({ keyName, valueName, collection }: Loop, scope: Scope, filter?: Expression): Scope[] {
  const source = valueFor(collection, scope);
  const turns = at(collection.range, () => pairsOf(source, scope.budget)).map(([key, value]) => {
    const variables = new Map([[valueName, value]]);
    return childScope(scope, keyName === undefined ? variables : [[keyName, key], ...variables]);
  });
  return filter ? turns.filter((turn) => read(filter, turn, asBool)) : turns;
}

function collectTuple(loop: ExpressionOf<'for'>, scope: Scope): Value {
  return tupleValue(iterate(loop, scope, loop.filter).map((turn) => valueFor(loop.value, turn)));
}

function collectObject(loop: ExpressionOf<'for'>, keyExpression: Expression, scope: Scope): Value {
  const groups = new Map<string, [Value, ...Value[]]>();
  for (const turn of iterate(loop, scope, loop.filter)) {
    const key = read(keyExpression, turn, asString);
    const group = groups.get(key);
    if (group && !loop.isGrouped) {
      const hint = 'To collect the values that share a key into a list, put "..." after the value.';
      throw errorAt(keyExpression.range, `Two items give the same key, ${quoteKey(key)}.`, hint);
    }
    const value = valueFor(loop.value, turn);
    if (group) group.push(value);
    else groups.set(key, [value]);
  }
  return objectValue([...groups].map(([key, group]) => [key, loop.isGrouped ? tupleValue(group) : group[0]]));
}
