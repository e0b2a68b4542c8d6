import { RoostError } from '@roost/shared/errors';
import { itemSize, maxSteps } from './limits.ts';
import type { Expression } from './syntax.ts';
import type { Value } from './value.ts';

export interface Scope {
  /** Root names, such as `var` and `local`. */
  readonly variables: ReadonlyMap<string, Value>;
  /** Asked for the names that `variables` lacks. */
  readonly parent?: Scope;
  readonly functions: ReadonlyMap<string, HclFunction>;
  /** One for a whole file. */
  readonly budget: Budget;
  /**
   * Gives the value of a traversal whose root is not defined, from its text, such as `meta["a.b"]`.
   * Without this hook, or when it returns undefined, such a name is an error.
   */
  readonly undefinedVariable?: (text: string, root: string) => Value | undefined;
  /** Set while an error would be discarded, so that no time goes into a suggestion. */
  readonly isTentative?: boolean;
}

export function childScope(parent: Scope, variables: Iterable<readonly [string, Value]>): Scope {
  return { ...parent, parent, variables: new Map(variables) };
}

export type HclFunction = EagerFunction | LazyFunction;

/** The evaluator checks the number of arguments, and charges for the size of the arguments and of the result. */
interface Signature {
  /** Names of the required parameters, for messages. */
  readonly parameters: readonly string[];
  /** Names of those that may follow. */
  readonly optional?: readonly string[];
  /** The name of a last parameter that takes any number of arguments. */
  readonly variadic?: string;
}

/** A RoostError that `call` throws is shown at the call, and an ArgumentError at that argument. */
export interface EagerFunction extends Signature {
  /** Unless this is set, the evaluator refuses a null argument. */
  readonly allowsNull?: boolean;
  readonly call: (args: readonly Value[], budget: Budget) => Value;
}

/** For `try`, `can` and `convert`. They must let an error with the code 'too-large' through. */
export interface LazyFunction extends Signature {
  readonly callLazily: (args: readonly (() => Value)[], budget: Budget, expressions: readonly Expression[]) => Value;
}

export class ArgumentError extends RoostError {
  /** Counts from 0. */
  readonly index: number;

  constructor(index: number, message: string, hint?: string) {
    super('invalid', message, { hint });
    this.index = index;
  }
}

/** Bounds the work that one file can cause. A step is about the work of evaluating one small expression. */
export class Budget {
  #stepsLeft = maxSteps;

  charge(steps: number): void {
    this.#stepsLeft -= steps;
    if (this.#stepsLeft >= 0) return;
    throw new RoostError('too-large', `This file takes more than ${maxSteps} steps to evaluate.`, {
      hint: 'Look for loops inside loops, or for values that are built from many copies of each other.',
    });
  }

  /** For reading or building a value of this size, as `sizeOf` counts it. */
  chargeSize(size: number): void {
    this.charge(size / (4 * itemSize));
  }
}
