import { RoostError } from '@roost/shared/errors';
import { itemSize } from '../limits.ts';
import { ArgumentError, type Budget } from '../scope.ts';
import { convert, typeOf, unify, unifyValues } from '../types.ts';
import {
  asEntries,
  asItems,
  asString,
  boolValue,
  checkSize,
  compareStrings,
  fingerprint,
  isSequence,
  listValue,
  mapValue,
  mismatch,
  numberValue,
  objectValue,
  type Sequence,
  setValue,
  stringValue,
  tupleValue,
  type Value,
} from '../value.ts';
import { type Arguments, allowingNull, define, type FunctionTable, stringList } from './define.ts';

export function collectionFunctions(): FunctionTable {
  return {
    chunklist: define('list, size', chunk),
    coalesce: allowingNull(define('value, values...', coalesce)),
    coalescelist: define('list, lists...', (args) => {
      const filled = args.rest(0, asOrdered).find((list) => list.items.length > 0);
      if (!filled) throw new RoostError('invalid', 'Every list is empty.');
      return filled;
    }),
    compact: define('list', (args) =>
      stringList(
        args
          .read(0, (list) =>
            asItems(list)
              .filter((item) => item.kind !== 'null')
              .map(asString),
          )
          .filter((text) => text !== ''),
      ),
    ),
    concat: define('list, lists...', concat),
    contains: define('list, value', (args) =>
      boolValue(
        args
          .items(0)
          .map(fingerprint)
          .includes(fingerprint(args.value(1))),
      ),
    ),
    distinct: define('list', (args) =>
      listValue([...new Map(args.read(0, asUnified).map((item) => [fingerprint(item), item])).values()]),
    ),
    element: define('list, index', (args) => {
      const { items } = args.read(0, asOrdered);
      const item = items.at(args.integer(1) % items.length);
      if (!item) throw new ArgumentError(0, 'This list is empty.');
      return item;
    }),
    flatten: define('list', (args) => tupleValue(flatten(args.items(0), []))),
    index: define('collection, key', index),
    keys: define('map', (args) => likeMapping(args.value(0), [...args.read(0, asEntries).keys()].map(stringValue))),
    length: define('collection', length),
    lookup: define('map, key, default', lookup),
    merge: allowingNull(define('maps...', merge)),
    setintersection: define('set, sets...', (args) =>
      setValue(
        unifiedSets(args).reduce((common, items) => {
          const prints = new Set(items.map(fingerprint));
          return common.filter((item) => prints.has(fingerprint(item)));
        }),
      ),
    ),
    setproduct: define('first, second, more...', product),
    setunion: define('set, sets...', (args) => setValue(unifiedSets(args).flat())),
    slice: define('list, start, end', slice),
    sort: define('list', (args) => stringList(args.texts(0).sort(compareStrings))),
    values: define('map', (args) => likeMapping(args.value(0), [...args.read(0, asEntries).values()])),
    zipmap: define('keys, values', zip),
  };
}

function asOrdered(value: Value): Sequence {
  if (value.kind !== 'list' && value.kind !== 'tuple') throw mismatch('a list', value);
  return value;
}

function asUnified(value: Value): readonly Value[] {
  return unifyValues(asItems(value));
}

/** A map gives a list, and an object gives a tuple. */
function likeMapping(mapping: Value, items: readonly Value[]): Value {
  return mapping.kind === 'map' ? listValue(items) : tupleValue(items);
}

function chunk(args: Arguments): Value {
  const items = args.read(0, asUnified);
  const size = args.count(1) || items.length;
  const chunks: Value[] = [];
  for (let start = 0; start < items.length; start += size) chunks.push(listValue(items.slice(start, start + size)));
  return listValue(chunks);
}

function coalesce(args: Arguments): Value {
  const found = unifyValues(args.values).find((value) => value.kind !== 'null');
  if (!found) throw new RoostError('invalid', 'Every argument is null.');
  return found;
}

function concat(args: Arguments): Value {
  const lists = args.rest(0, asOrdered);
  const joined = tupleValue(lists.flatMap((list) => list.items));
  const type = lists.every((list) => list.kind === 'list') ? unify(lists.map(typeOf)) : undefined;
  return type ? convert(joined, type) : joined;
}

function flatten(items: readonly Value[], flat: Value[]): Value[] {
  for (const item of items) {
    if (isSequence(item)) flatten(item.items, flat);
    else flat.push(item);
  }
  return flat;
}

function index(args: Arguments): Value {
  const [collection, key] = [args.value(0), args.value(1)];
  const hint =
    'As in Nomad, this gives the item at an index or key. To search, write [for i, v in list : i if v == x][0].';
  let item: Value | undefined;
  if (collection.kind === 'map') item = collection.entries.get(args.text(1));
  else if (key.kind === 'number') item = args.read(0, asOrdered).items[key.value];
  if (!item) throw new ArgumentError(1, 'The list or map has no such index or key.', hint);
  return item;
}

function length(args: Arguments): Value {
  const value = args.value(0);
  if (value.kind === 'string') throw new ArgumentError(0, 'As in Nomad, this does not take a string.', 'Use strlen().');
  if (value.kind === 'object') {
    throw new ArgumentError(0, 'As in Nomad, this does not take an object.', 'Write length(keys(...)).');
  }
  return numberValue(value.kind === 'map' ? value.entries.size : args.items(0).length);
}

function lookup(args: Arguments): Value {
  const found = args.read(0, asEntries).get(args.text(1));
  if (found) return found;
  const type = typeOf(args.value(0));
  return type.kind === 'map' ? args.read(2, (fallback) => convert(fallback, type.element)) : args.value(2);
}

function merge(args: Arguments): Value {
  const entries = args.rest(0, (value) => (value.kind === 'null' ? [] : [...asEntries(value)])).flat();
  const merged = objectValue(entries);
  const areMaps = args.values.length > 0 && args.values.every((value) => value.kind === 'map');
  const isUniform = new Set(entries.map(([, value]) => value.kind)).size <= 1;
  return areMaps && isUniform && unify(args.values.map(typeOf)) ? mapValue(merged.entries) : merged;
}

/** The items of each argument, all of one type. */
function unifiedSets(args: Arguments): (readonly Value[])[] {
  return unifyValues(args.rest(0, (set) => listValue(asUnified(set)))).map(asItems);
}

function product(args: Arguments, budget: Budget): Value {
  const factors = args.rest(0, asUnified);
  const count = factors.some((items) => items.length === 0)
    ? 0
    : factors.reduce((total, items) => total * items.length, 1);
  checkSize(count * factors.length * itemSize);
  budget.charge(count * factors.length);
  const rows = Array.from({ length: count }, (_, row) => {
    // The last factor changes fastest: among 2 × 3 rows, row 4 takes items 1 and 1.
    let stride = count;
    return tupleValue(
      factors.flatMap((items) => {
        stride /= items.length;
        return items[Math.floor(row / stride) % items.length] ?? [];
      }),
    );
  });
  return args.values.some((value) => value.kind === 'set') ? setValue(rows) : listValue(rows);
}

function slice(args: Arguments): Value {
  const { kind, items } = args.read(0, asOrdered);
  const [start, end] = [args.count(1), args.count(2)];
  if (end > items.length) throw new ArgumentError(2, `The end lies beyond the list's ${items.length} items.`);
  if (start > end) throw new ArgumentError(1, 'The start lies after the end.');
  return (kind === 'list' ? listValue : tupleValue)(items.slice(start, end));
}

function zip(args: Arguments): Value {
  const keys = args.texts(0);
  const { kind, items } = args.read(1, asOrdered);
  if (keys.length !== items.length) {
    throw new RoostError('invalid', `There are ${keys.length} keys but ${items.length} values.`);
  }
  return (kind === 'list' ? mapValue : objectValue)(items.map((item, position) => [keys[position] ?? '', item]));
}
