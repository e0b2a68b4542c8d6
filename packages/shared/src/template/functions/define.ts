import { counted } from '../../words.ts';
import type { Context, TemplateFunction } from '../context.ts';
import { Fault } from '../template-error.ts';
import { Dictionary, isList, nounOf, unwrapped, type Value } from '../value.ts';

type Reader<T> = (value: Value) => T;
type Readers<Args> = { readonly [At in keyof Args]: Reader<Args[At]> };

/** A function with one argument for each reader. */
export function fixed<Args extends unknown[]>(
  readers: Readers<[...Args]>,
  run: NoInfer<(...args: [...Args, Context]) => Value>,
): TemplateFunction {
  return (args, context) => {
    if (args.length !== readers.length) {
      throw new Fault(`it takes ${counted(readers.length, 'argument')}, and got ${args.length}`);
    }
    return run(...(readers.map((read, at) => read(args[at] ?? null)) as Args), context);
  };
}

/** A function whose further arguments, however many, arrive as one list. */
export function variadic<Args extends unknown[], Rest>(
  readers: Readers<[...Args]>,
  readRest: Reader<Rest>,
  run: NoInfer<(...args: [...Args, Rest[], Context]) => Value>,
): TemplateFunction {
  return (args, context) => {
    if (args.length < readers.length) throw new Fault(`it takes at least ${counted(readers.length, 'argument')}`);
    const first = readers.map((read, at) => read(args[at] ?? null)) as Args;
    return run(...first, args.slice(readers.length).map(readRest), context);
  };
}

export function wrongType(wanted: string, value: Value): never {
  throw new Fault(`it needs ${wanted}, and got ${nounOf(value)}`);
}

export const any: Reader<Value> = (value) => value;

export const text: Reader<string> = (given) => {
  const value = unwrapped(given);
  return typeof value === 'string' ? value : wrongType('a string', value);
};

export const numeric: Reader<bigint | number> = (value) => {
  if (typeof value === 'bigint' || typeof value === 'number') return value;
  return wrongType('a number (parseInt reads one from a string)', value);
};

export const whole: Reader<number> = (value) =>
  Number.isInteger(Number(numeric(value))) ? Number(value) : wrongType('an integer', value);

export const count: Reader<number> = (value) => {
  if (whole(value) < 0) throw new Fault('it needs a number that is not negative');
  return whole(value);
};

export const list: Reader<readonly Value[]> = (value) => {
  if (value === null) return [];
  return isList(value) ? value : wrongType('a list', value);
};

export const dictionary: Reader<Dictionary> = (value) => {
  if (value === null) return new Dictionary();
  return value instanceof Dictionary ? value : wrongType('a map', value);
};
