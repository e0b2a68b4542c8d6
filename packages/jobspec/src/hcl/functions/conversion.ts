import { RoostError } from '@roost/shared/errors';
import type { Budget } from '../scope.ts';
import type { Expression } from '../syntax.ts';
import { convert, parseType } from '../types.ts';
import { boolValue, nullValue, sizeOf, type Value } from '../value.ts';
import type { FunctionTable } from './define.ts';

export function conversionFunctions(): FunctionTable {
  return {
    can: {
      parameters: ['expression'],
      callLazily: (args) => boolValue(!args.some((evaluate) => attempt(evaluate) instanceof RoostError)),
    },
    convert: { parameters: ['value', 'type'], callLazily: convertToType },
    try: { parameters: ['expression'], variadic: 'fallbacks', callLazily: firstThatWorks },
  };
}

/** The second argument is a type such as `list(string)`, which has no value, so it is read as written. */
function convertToType([evaluate]: readonly (() => Value)[], budget: Budget, [, type]: readonly Expression[]): Value {
  const value = evaluate?.() ?? nullValue;
  budget.chargeSize(4 * sizeOf(value));
  return type ? convert(value, parseType(type)) : value;
}

function firstThatWorks(choices: readonly (() => Value)[]): Value {
  let lastMessage = '';
  for (const evaluate of choices) {
    const outcome = attempt(evaluate);
    if (!(outcome instanceof RoostError)) return outcome;
    lastMessage = outcome.message;
  }
  throw new RoostError('invalid', 'Every argument fails.', { hint: `The last one: ${lastMessage}` });
}

/** A limit or a refusal is passed on: a fallback in its place would give another job than Nomad's. */
function attempt(evaluate: () => Value): Value | RoostError {
  try {
    return evaluate();
  } catch (error) {
    if (error instanceof RoostError && error.code === 'invalid') return error;
    throw error;
  }
}
