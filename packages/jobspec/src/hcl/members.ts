import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { Budget, Scope } from './scope.ts';
import {
  asInteger,
  asString,
  isMapping,
  isSequence,
  type Mapping,
  mismatch,
  numberValue,
  type Value,
} from './value.ts';

/** `collection[key]` */
export function getIndex(collection: Value, key: Value, scope: Scope): Value {
  if (isMapping(collection)) return getEntry(collection, asString(key), scope);
  if (!isSequence(collection)) throw mismatch('a list or a map to look in', collection);
  if (collection.kind === 'set') {
    throw new RoostError('invalid', 'The items of a set have no index.', {
      hint: 'Make it a list first: [for item in SET : item].',
    });
  }
  const index = asInteger(key);
  const item = collection.items[index];
  if (item) return item;
  const { length } = collection.items;
  const hint = length === 0 ? 'The list is empty.' : `The indexes of this list go from 0 to ${length - 1}.`;
  throw new RoostError('invalid', `There is no item at index ${index}.`, { hint });
}

/** `object.name` */
export function getAttribute(object: Value, name: string, scope: Scope): Value {
  if (isMapping(object)) return getEntry(object, name, scope);
  if (!isSequence(object)) throw mismatch(`an object with "${name}" in it`, object);
  throw new RoostError('invalid', `A list has no attribute "${name}".`, {
    hint: `Pick one item with [0].${name}, or all of them with [*].${name}.`,
  });
}

/** The keys and values that a loop visits. The key of a set's item is the item itself. */
export function pairsOf(collection: Value, budget: Budget): (readonly [Value, Value])[] {
  if (isMapping(collection)) {
    budget.charge(turnSteps * collection.entries.size);
    return [...collection.entries].map(([key, value]) => [{ kind: 'string', value: key }, value]);
  }
  if (!isSequence(collection)) throw mismatch('a list, set or map to loop over', collection);
  budget.charge(turnSteps * collection.items.length);
  return collection.items.map((item, index) => [collection.kind === 'set' ? item : numberValue(index), item]);
}

const turnSteps = 4;

export function suggest(name: string, candidates: Iterable<string>, scope: Scope): string | undefined {
  return scope.isTentative ? undefined : didYouMean(name, candidates);
}

/** A computed key can be of any length, and hold any character. */
export function quoteKey(key: string): string {
  return JSON.stringify(key.length > 64 ? `${key.slice(0, 64)}...` : key);
}

function getEntry({ entries }: Mapping, key: string, scope: Scope): Value {
  const value = entries.get(key);
  if (value) return value;
  throw new RoostError('invalid', `There is nothing named ${quoteKey(key)} in here.`, {
    hint: suggest(key, entries.keys(), scope),
  });
}
