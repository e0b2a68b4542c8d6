import type { Context, Library, TemplateFunction } from '../context.ts';
import { goTypeOf, show, sprintf } from '../format.ts';
import { checkListLength, Fault } from '../template-error.ts';
import { checkWeight, Dictionary, isList, isTrue, unwrapped, type Value } from '../value.ts';
import { slice } from './builtins.ts';
import { any, count, dictionary, fixed, list, text, variadic } from './define.ts';
import { merge } from './maps.ts';

const append = fixed([list, any], (all, value) => [...all, value]);
const tuple = variadic([], any, (values) => values);

/** By their names in Sprig. */
export const sprigCollections: Library = {
  default: variadic([any], any, (fallback, [value = null]) => (isFilled(value) ? value : fallback)),
  empty: fixed([any], (value) => !isFilled(value)),
  coalesce: variadic([], any, (values) => values.find(isFilled) ?? null),
  all: variadic([], any, (values) => values.every(isFilled)),
  any: variadic([], any, (values) => values.some(isFilled)),
  ternary: fixed([any, any, any], (yes, no, condition) => (isTrue(condition) ? yes : no)),
  fail: fixed([text], (message) => {
    throw new Fault(message);
  }),
  typeOf: fixed([any], goTypeOf),
  kindOf: fixed([any], kindOf),
  kindIs: fixed([text, any], (kind, value) => kindOf(value) === kind),
  deepEqual: fixed([any, any], (a, b, context) => identityOf(a, context) === identityOf(b, context)),
  deepCopy: fixed([any], (value, context) => {
    checkWeight(value);
    return copyOf(value, context);
  }),

  list: tuple,
  tuple,
  append,
  push: append,
  prepend: fixed([list, any], (all, value) => [value, ...all]),
  first: fixed([list], (all) => all[0] ?? null),
  last: fixed([list], (all) => all.at(-1) ?? null),
  rest: fixed([list], (all) => all.slice(1)),
  initial: fixed([list], (all) => all.slice(0, -1)),
  reverse: fixed([list], (all) => all.toReversed()),
  compact: fixed([list], (all) => all.filter(isFilled)),
  concat: variadic([], list, (lists) => {
    checkListLength(lists.reduce((length, each) => length + each.length, 0));
    return lists.flat();
  }),
  slice: variadic([list], count, slice),
  chunk: fixed([count, list], (size, all) => {
    if (size === 0) throw new Fault('the size cannot be 0');
    return Array.from({ length: Math.ceil(all.length / size) }, (_, at) => all.slice(at * size, (at + 1) * size));
  }),
  uniq: fixed([list], (all, context) => [...new Map(all.map((value) => [identityOf(value, context), value])).values()]),
  has: fixed([any, list], (wanted, all, context) => without(all, [wanted], context).length < all.length),
  without: variadic([list], any, without),

  dict: variadic([], any, (values) => {
    const map = new Dictionary();
    for (let at = 0; at < values.length; at += 2) {
      const [key = null, value = ''] = values.slice(at, at + 2);
      map.set(show(key), value);
    }
    return map;
  }),
  get: fixed([dictionary, text], (map, key) => map.get(key) ?? ''),
  set: fixed([dictionary, text, any], (map, key, value) => map.set(key, value)),
  unset: fixed([dictionary, text], (map, key) => {
    map.delete(key);
    return map;
  }),
  hasKey: fixed([dictionary, text], (map, key) => map.has(key)),
  keys: variadic([], dictionary, (maps) => {
    checkListLength(maps.reduce((length, map) => length + map.size, 0));
    return maps.flatMap((map) => map.sorted().map(([key]) => key));
  }),
  values: fixed([dictionary], (map) => map.sorted().map(([, value]) => value)),
  pluck: variadic([text], dictionary, (key, maps) =>
    maps.filter((map) => map.has(key)).map((map) => map.get(key) ?? null),
  ),
  pick: variadic([dictionary], text, (map, keys) => filtered(map, new Set(keys), true)),
  omit: variadic([dictionary], text, (map, keys) => filtered(map, new Set(keys), false)),
  dig: variadic([any, any, any], any, (first, second, third, rest) => {
    const args = [first, second, third, ...rest];
    const [fallback = null, root = null] = args.splice(-2);
    return args.reduce((owner, key) => dictionary(owner).get(text(key)) ?? null, root) ?? fallback;
  }),
  merge: merging(false),
  mergeOverwrite: merging(true),
};

function filtered(map: Dictionary, keys: ReadonlySet<string>, keepsThem: boolean): Dictionary {
  return new Dictionary([...map].filter(([key]) => keys.has(key) === keepsThem));
}

function isFilled(value: Value): boolean {
  return isTrue(unwrapped(value));
}

function kindOf(value: Value): string {
  if (value === null) return 'invalid';
  if (isList(value)) return 'slice';
  return value instanceof Dictionary ? 'map' : goTypeOf(value);
}

/** The same for two values that are deeply equal. */
function identityOf(value: Value, context: Context): string {
  const identity = sprintf('%T %#v', [unwrapped(value), value]);
  context.charge(8 + identity.length / 8);
  return identity;
}

function without(all: readonly Value[], unwanted: readonly Value[], context: Context): Value[] {
  const identities = new Set(unwanted.map((value) => identityOf(value, context)));
  return all.filter((value) => !identities.has(identityOf(value, context)));
}

function copyOf(value: Value, context: Context): Value {
  context.charge(2);
  if (isList(value)) return value.map((element) => copyOf(element, context));
  if (!(value instanceof Dictionary)) return value;
  return new Dictionary([...value].map(([key, member]) => [key, copyOf(member, context)]));
}

function merging(overrides: boolean): TemplateFunction {
  return variadic([dictionary], dictionary, (target, sources, context) =>
    sources.reduce((merged, source) => merge(merged, source, overrides, context), target),
  );
}
