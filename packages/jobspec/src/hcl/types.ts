import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { errorAt } from './place.ts';
import type { Expression, ExpressionOf } from './syntax.ts';
import {
  asBool,
  asEntries,
  asExactNumber,
  asItems,
  asString,
  boolValue,
  isMapping,
  isSequence,
  listValue,
  mapValue,
  objectValue,
  setValue,
  stringValue,
  tupleValue,
  type Value,
} from './value.ts';

export type Type =
  | { readonly kind: 'any' | 'string' | 'number' | 'bool' }
  | { readonly kind: 'list' | 'set' | 'map'; readonly element: Type }
  | { readonly kind: 'tuple'; readonly items: readonly Type[] }
  | { readonly kind: 'object'; readonly attributes: ReadonlyMap<string, Type> };

export const anyType: Type = { kind: 'any' };

/** Reads a constraint such as `map(list(string))`. */
export function parseType(expression: Expression): Type {
  const name = expression.kind === 'variable' || expression.kind === 'call' ? expression.name : '';
  const simple = simpleTypes.find((kind) => kind === name);
  if (simple && expression.kind === 'variable') return { kind: simple };
  const example = typeExamples.get(name);
  if (!example) {
    const suggestion = simple ? undefined : didYouMean(name, [...simpleTypes, ...typeExamples.keys()]);
    const hint =
      'Write string, number, bool, any, list(...), set(...), map(...), tuple([...]) or object({...}), without quotes.';
    throw errorAt(expression.range, 'This is not a type.', suggestion ?? hint);
  }
  const type = expression.kind === 'call' ? parseCompoundType(expression) : undefined;
  if (!type) throw errorAt(expression.range, `The type ${name} must say what it holds.`, `For example: ${example}.`);
  return type;
}

/** Null fits every type. An object loses the attributes that its type does not name. */
export function convert(value: Value, type: Type): Value {
  const shaped = coerce(value, type, '');
  if (isExact(type)) return shaped;
  // The items of a list(any) are only now in their final shape, and must still agree on one type.
  return coerce(shaped, typeOf(shaped), '');
}

/** Converts the values to the one type that fits them all, as the items of a list need. */
export function unifyValues(values: readonly Value[]): readonly Value[] {
  return asItems(convert(tupleValue(values), { kind: 'list', element: anyType }));
}

/** Null, and the items of an empty collection, have the type any. */
export function typeOf(value: Value): Type {
  if (value.kind === 'null') return anyType;
  if (isSequence(value)) {
    const items = value.items.map(typeOf);
    return value.kind === 'tuple' ? { kind: 'tuple', items } : { kind: value.kind, element: elementType(items) };
  }
  if (!isMapping(value)) return { kind: value.kind };
  const attributes = new Map([...value.entries].map(([key, item]) => [key, typeOf(item)]));
  if (value.kind === 'object') return { kind: 'object', attributes };
  return { kind: 'map', element: elementType([...attributes.values()]) };
}

/** The type to which all of these convert without loss, if there is one. */
export function unify(types: readonly Type[]): Type | undefined {
  const known = types.filter((type) => type.kind !== 'any');
  const [first = anyType] = known;
  if (known.length <= 1) return first;
  const kinds = new Set(known.map((type) => type.kind));
  const areAmong = (...allowed: Type['kind'][]): boolean => [...kinds].every((kind) => allowed.includes(kind));
  if (areAmong('number') || areAmong('bool')) return first;
  if (areAmong('string', 'number', 'bool')) return kinds.has('string') ? { kind: 'string' } : undefined;
  if (known.every((type) => haveSameShape(type, first))) return unifyMembers(known, first);
  if (areAmong('object', 'map')) return collectionOf('map', known);
  if (!areAmong('tuple', 'list', 'set')) return undefined;
  return collectionOf(kinds.has('set') && !kinds.has('list') ? 'set' : 'list', known);
}

const simpleTypes = ['string', 'number', 'bool', 'any'] as const;
const typeExamples = new Map([
  ['list', 'list(string)'],
  ['set', 'set(string)'],
  ['map', 'map(string)'],
  ['tuple', 'tuple([string, number])'],
  ['object', 'object({ name = string })'],
]);

function parseCompoundType({ name, args: [argument, extra] }: ExpressionOf<'call'>): Type | undefined {
  if (!argument || extra) return undefined;
  if (name === 'list' || name === 'set' || name === 'map') return { kind: name, element: parseType(argument) };
  if (name === 'tuple' && argument.kind === 'tuple') return { kind: 'tuple', items: argument.items.map(parseType) };
  if (name !== 'object' || argument.kind !== 'object') return undefined;
  const attributes = argument.entries.map(({ key, value }): [string, Type] => {
    if (key.kind === 'literal' && key.value.kind === 'string') return [key.value.value, parseType(value)];
    throw errorAt(key.range, 'The attributes of an object type must be plain names.');
  });
  return { kind: 'object', attributes: new Map(attributes) };
}

function isExact(type: Type): boolean {
  return type.kind !== 'any' && membersOf(type).every(isExact);
}

function elementType(types: readonly Type[]): Type {
  const type = unify(types);
  if (!type) throw new RoostError('invalid', 'The items of a list, set or map must all have the same type.');
  return type;
}

function haveSameShape(a: Type, b: Type): boolean {
  if (a.kind === 'tuple' && b.kind === 'tuple') return a.items.length === b.items.length;
  if (a.kind !== 'object' || b.kind !== 'object') return false;
  return a.attributes.size === b.attributes.size && [...a.attributes.keys()].every((key) => b.attributes.has(key));
}

/** Place by place, for tuples of one length or objects with the same attributes. */
function unifyMembers(types: readonly Type[], shape: Type): Type | undefined {
  const members = new Map<string | number, Type>();
  for (const key of shape.kind === 'object' ? shape.attributes.keys() : membersOf(shape).keys()) {
    const member = unify(types.map((type) => memberType(type, key) ?? anyType));
    if (!member) return undefined;
    members.set(key, member);
  }
  if (shape.kind === 'tuple') return { kind: 'tuple', items: [...members.values()] };
  return { kind: 'object', attributes: new Map([...members].map(([key, member]) => [String(key), member])) };
}

function collectionOf(kind: 'list' | 'set' | 'map', types: readonly Type[]): Type | undefined {
  const element = unify(types.flatMap(membersOf));
  return element && { kind, element };
}

function membersOf(type: Type): readonly Type[] {
  if (type.kind === 'tuple') return type.items;
  if (type.kind === 'object') return [...type.attributes.values()];
  return 'element' in type ? [type.element] : [];
}

function memberType(type: Type, key: string | number): Type | undefined {
  if (type.kind === 'tuple') return type.items[Number(key)];
  if (type.kind === 'object') return type.attributes.get(String(key));
  return 'element' in type ? type.element : undefined;
}

/** `path` leads from the outermost value to this one, for messages. */
function coerce(value: Value, type: Type, path: string): Value {
  if (value.kind === 'null') return value;
  const coerceItems = (): Value[] =>
    inside(path, () => itemsFor(value, type)).map((item, index) =>
      coerce(item, memberType(type, index) ?? anyType, `${path}[${index}]`),
    );
  const coerceEntries = (): [string, Value][] =>
    inside(path, () => entriesFor(value, type)).map(([key, item]) => [
      key,
      coerce(item, memberType(type, key) ?? anyType, `${path}["${key}"]`),
    ]);
  switch (type.kind) {
    case 'any':
      return value;
    case 'string':
      return value.kind === 'string' ? value : inside(path, () => stringValue(asString(value)));
    case 'number':
      return inside(path, () => asExactNumber(value));
    case 'bool':
      return inside(path, () => boolValue(asBool(value)));
    case 'tuple':
      return tupleValue(coerceItems());
    case 'list':
      return listValue(coerceItems());
    case 'set':
      return setValue(coerceItems());
    case 'object':
      return objectValue(coerceEntries());
    case 'map':
      return mapValue(coerceEntries());
  }
}

function itemsFor(value: Value, type: Type): readonly Value[] {
  const items = asItems(value);
  if (type.kind !== 'tuple' || type.items.length === items.length) return items;
  throw new RoostError(
    'invalid',
    `Expected a tuple of length ${type.items.length}, but this has length ${items.length}.`,
  );
}

function entriesFor(value: Value, type: Type): [string, Value][] {
  const entries = asEntries(value);
  if (type.kind !== 'object') return [...entries];
  return [...type.attributes.keys()].map((name) => {
    const item = entries.get(name);
    if (item) return [name, item];
    throw new RoostError('invalid', `The attribute "${name}" is missing.`);
  });
}

function inside<Result>(path: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof RoostError) || path === '') throw error;
    throw new RoostError(error.code, `At ${path}: ${error.message}`, { hint: error.hint, cause: error });
  }
}
