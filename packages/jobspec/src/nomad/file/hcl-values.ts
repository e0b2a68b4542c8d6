import type { Json } from '@roost/shared/data';
import { parseDurationNs } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import { evaluate } from '../../hcl/evaluate.ts';
import { at, errorAt } from '../../hcl/place.ts';
import type { Scope } from '../../hcl/scope.ts';
import type { Attribute, Block } from '../../hcl/syntax.ts';
import {
  asBool,
  asEntries,
  asItems,
  asNumber,
  asString,
  isMapping,
  isSequence,
  mismatch,
  type Value,
} from '../../hcl/value.ts';
import { type Draft, faultOfInteger, type Reading, sortedObject } from './draft.ts';
import { naming } from './naming.ts';
import { type Field, OPAQUE, type Shape } from './schema/field.ts';

/** Each one adds two levels of nesting to the JSON. */
const maxLabels = 8;
const freeBlockSteps = 10;

/** Undefined when the attribute is wrong, which is reported, or is null. */
export function readAttribute(
  { name, expression }: Attribute,
  { shape, allowsNull }: Pick<Field, 'shape' | 'allowsNull'>,
  scope: Scope,
  reading: Reading,
): Json | undefined {
  return reading.findings.attempt(() => {
    const value = evaluate(expression, scope);
    if (value.kind === 'null' && allowsNull) return undefined;
    const json = at(expression.range, () => naming(`"${name}"`, () => convert(value, shape)));
    reading.places.setParts(json, expression);
    return json;
  });
}

/** A block such as `env`, whose attributes have names of the user's choice and one type. */
export function readMapBody({ type, body }: Block, item: Shape, scope: Scope, reading: Reading): Draft {
  for (const { range } of body.blocks) {
    const hint = 'Write NAME = VALUE. To compute the names, env and meta also take a map: env = { for ... }.';
    reading.findings.error(range, `A block is not expected in this ${type} block.`, hint);
  }
  const map = sortedObject(
    body.attributes.map((each) => [each.name, readAttribute(each, { shape: item }, scope, reading) ?? null]),
  );
  for (const { name, range } of body.attributes) reading.places.setKey(map, name, range);
  return map;
}

/** A block such as `config`, which has no schema to tell one inner block from a list of them. */
export function readOpaqueBody(block: Block, scope: Scope, reading: Reading): Draft {
  const draft = readFreeBody(block, scope, reading);
  // Nomad leaves out a null at this level only.
  for (const [key, value] of Object.entries(draft)) if (value === null) delete draft[key];
  return draft;
}

function readFreeBody({ body, range }: Block, scope: Scope, reading: Reading): Draft {
  // A dynamic block around this one may ask for it many times, and names are printed as well as values.
  at(range, () => {
    reading.budget.charge(freeBlockSteps);
    reading.budget.chargeSize(body.attributes.reduce((size, { name }) => size + name.length, range.end - range.start));
  });
  const attributes = new Map(body.attributes.map((each) => [each.name, readFreeAttribute(each, scope, reading)]));
  const lists = new Map<string, Json[]>();
  for (const block of body.blocks) {
    if (attributes.has(block.type)) {
      reading.findings.notice(
        block.range,
        `This block replaces the attribute "${block.type}".`,
        'Keep one of the two.',
      );
    } else if (block.type === 'dynamic') {
      const hint = 'Build a list with a for expression: NAME = [for item in LIST : { ... }].';
      reading.findings.notice(
        block.range,
        'As in Nomad, a dynamic block is not expanded inside config or policy.',
        hint,
      );
    }
    const list = lists.get(block.type) ?? [];
    list.push(readFreeBlock(block, scope, reading));
    lists.set(block.type, list);
  }
  const draft = sortedObject([...attributes, ...lists]);
  reading.places.setObject(draft, range);
  for (const each of body.attributes) reading.places.setKey(draft, each.name, each.range);
  for (const each of body.blocks.toReversed()) reading.places.setKey(draft, each.type, each.range);
  return draft;
}

/** Each label adds a level: `a "b" { c = 1 }` is the item {b: [{c: 1}]}. */
function readFreeBlock(block: Block, scope: Scope, reading: Reading): Draft {
  if (block.labels.length > maxLabels) {
    throw errorAt(block.range, `A block may have at most ${maxLabels} labels.`, undefined, 'too-large');
  }
  const draft = block.labels.reduceRight(
    (inner, label) => sortedObject([[label, [inner]]]),
    readFreeBody(block, scope, reading),
  );
  reading.places.setObject(draft, block.range);
  return draft;
}

/** An object that is written out in braces counts as a block, and so becomes a list of one. */
function readFreeAttribute(attribute: Attribute, scope: Scope, reading: Reading): Json {
  const json = readAttribute(attribute, { shape: OPAQUE }, scope, reading) ?? null;
  return attribute.expression.kind === 'object' ? [json] : json;
}

function convert(value: Value, shape: Shape): Json {
  switch (shape.kind) {
    case 'string':
      return asString(value);
    case 'bool':
      return asBool(value);
    case 'quantity':
      return value.kind === 'number' ? asNumber(value) : asString(value);
    case 'integer':
    case 'duration': {
      const number = shape.kind === 'integer' ? asNumber(value) : asNanoseconds(value);
      const fault = faultOfInteger(number, shape);
      if (fault) throw new RoostError('invalid', `It ${fault}`);
      return number;
    }
    case 'list':
      return asItems(value).map((item) => convert(item, shape.item));
    case 'map':
      return sortedObject(
        [...asEntries(value)].map(([key, item]) => [key, naming(`"${key}"`, () => convert(item, shape.item))]),
      );
    case 'opaque':
    case 'struct':
      return toJson(value);
  }
}

function asNanoseconds(value: Value): number {
  if (value.kind === 'number') return value.value;
  if (value.kind !== 'string') throw mismatch('a duration such as "30s"', value);
  const nanoseconds = parseDurationNs(value.value);
  if (nanoseconds !== undefined) return nanoseconds;
  const hint = 'Write a number and a unit (ms, s, m or h), such as "30s" or "1h30m". A day is "24h".';
  throw new RoostError('invalid', 'This is not a duration.', { hint });
}

function toJson(value: Value): Json {
  if (value.kind === 'null') return null;
  if (isSequence(value)) return value.items.map(toJson);
  if (isMapping(value)) return sortedObject([...value.entries].map(([key, item]) => [key, toJson(item)]));
  if (value.kind === 'number' && !Number.isFinite(value.value))
    throw new RoostError('invalid', 'This number is too large.');
  return value.value;
}
