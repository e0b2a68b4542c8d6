import { RoostError } from '@roost/shared/errors';
import { suggest } from './members.ts';
import { at, errorAt, placeOf, type Range } from './place.ts';
import { ArgumentError, type HclFunction, type Scope } from './scope.ts';
import type { Expression, ExpressionOf } from './syntax.ts';
import { asItems, sizeOf, type Value } from './value.ts';

type Evaluate = (expression: Expression, scope: Scope) => Value;

export function callFunction(call: ExpressionOf<'call'>, scope: Scope, evaluate: Evaluate): Value {
  const callee = scope.functions.get(call.name);
  if (!callee) {
    const name = { ...call.range, end: call.range.start + call.name.length };
    throw errorAt(
      name,
      `There is no function named "${call.name}".`,
      suggest(call.name, scope.functions.keys(), scope),
    );
  }
  const args = expandArguments(call, scope, evaluate);
  checkCount(call, callee, args.length);
  if ('callLazily' in callee) {
    const lazyArgs = args.map((argument) => () => tentatively(argument, scope, evaluate));
    return explainFailure(call, args, () => callee.callLazily(lazyArgs, scope.budget, args));
  }
  const values = args.map((argument) => {
    const value = evaluate(argument, scope);
    scope.budget.chargeSize(sizeOf(value));
    return value;
  });
  const result = explainFailure(call, args, () => {
    const nullIndex = callee.allowsNull ? -1 : values.findIndex((value) => value.kind === 'null');
    if (nullIndex !== -1) throw new ArgumentError(nullIndex, 'This argument must not be null.');
    return callee.call(values, scope.budget);
  });
  scope.budget.chargeSize(sizeOf(result));
  return result;
}

/** Building an error takes far longer than an ordinary step. */
const failureSteps = 100;

/** Evaluates an expression whose failure the caller will probably discard, and charges for that failure. */
export function tentatively(expression: Expression, scope: Scope, evaluate: Evaluate): Value {
  try {
    return evaluate(expression, { ...scope, isTentative: true });
  } catch (error) {
    if (error instanceof RoostError && error.code !== 'too-large') {
      scope.budget.charge(failureSteps);
      scope.budget.chargeSize(error.place?.sourceLine?.length ?? 0);
    }
    throw error;
  }
}

function expandArguments(call: ExpressionOf<'call'>, scope: Scope, evaluate: Evaluate): readonly Expression[] {
  const last = call.args.at(-1);
  scope.budget.charge(call.args.length);
  if (!call.expandsLast || !last) return call.args;
  const items = at(last.range, () => asItems(evaluate(last, scope)));
  scope.budget.charge(items.length);
  return [
    ...call.args.slice(0, -1),
    ...items.map((value): Expression => ({ kind: 'literal', value, range: last.range })),
  ];
}

function checkCount({ name, range }: ExpressionOf<'call'>, callee: HclFunction, count: number): void {
  const { parameters, optional = [], variadic } = callee;
  const isTooFew = count < parameters.length;
  if (!isTooFew && (variadic || count <= parameters.length + optional.length)) return;
  const usage = [...parameters, ...optional.map((word) => `[${word}]`), ...(variadic ? [`${variadic}...`] : [])];
  const message = `Too ${isTooFew ? 'few' : 'many'} arguments for ${name}.`;
  throw errorAt(range, message, `Call it as ${name}(${usage.join(', ')}).`);
}

function explainFailure(call: ExpressionOf<'call'>, args: readonly Expression[], action: () => Value): Value {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof RoostError) || error.place) throw error;
    const range: Range = (error instanceof ArgumentError ? args[error.index]?.range : undefined) ?? call.range;
    const details = { place: placeOf(range), hint: error.hint, cause: error };
    throw new RoostError(error.code, `In ${call.name}(): ${error.message}`, details);
  }
}
