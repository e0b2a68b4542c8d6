import { RoostError } from '@roost/shared/errors';
import { ArgumentError, type Budget, type EagerFunction, type HclFunction } from '../scope.ts';
import { asInteger, asItems, asString, listValue, nullValue, stringValue, type Value } from '../value.ts';

export type FunctionTable = Readonly<Record<string, HclFunction>>;

/** The signature reads as in the docs: `start, [limit]` or `separator, lists...`. */
export function define(signature: string, body: (args: Arguments, budget: Budget) => Value): EagerFunction {
  const names = signature === '' ? [] : signature.split(', ');
  return {
    parameters: names.filter((name) => /^\w+$/.test(name)),
    optional: names.filter((name) => name.startsWith('[')).map((name) => name.slice(1, -1)),
    variadic: names.find((name) => name.endsWith('...'))?.slice(0, -3),
    call: (values, budget) => body(new Arguments(values), budget),
  };
}

/** A function from strings to a string. */
export function defineText(signature: string, body: (...texts: string[]) => string): EagerFunction {
  return define(signature, (args) => stringValue(body(...args.rest(0, asString))));
}

export function allowingNull(definition: EagerFunction): EagerFunction {
  return { ...definition, allowsNull: true };
}

export function stringList(texts: readonly string[]): Value {
  return listValue(texts.map(stringValue));
}

/** Reads a call's arguments so that an error points at the one that is wrong. */
export class Arguments {
  readonly values: readonly Value[];

  constructor(values: readonly Value[]) {
    this.values = values;
  }

  value(index: number): Value {
    return this.values[index] ?? nullValue;
  }

  read<Result>(index: number, reader: (value: Value) => Result): Result {
    try {
      return reader(this.value(index));
    } catch (error) {
      if (!(error instanceof RoostError) || error.code !== 'invalid') throw error;
      throw new ArgumentError(index, error.message, error.hint);
    }
  }

  rest<Result>(first: number, reader: (value: Value) => Result): Result[] {
    return this.values.slice(first).map((_, offset) => this.read(first + offset, reader));
  }

  text(index: number): string {
    return this.read(index, asString);
  }

  integer(index: number): number {
    return this.read(index, asInteger);
  }

  /** A whole number that is not negative. */
  count(index: number): number {
    const count = this.integer(index);
    if (count < 0) throw new ArgumentError(index, 'This number must not be negative.');
    return count;
  }

  items(index: number): readonly Value[] {
    return this.read(index, asItems);
  }

  texts(index: number): string[] {
    return this.read(index, (list) => asItems(list).map(asString));
  }
}
