import type { Json } from '@roost/shared/data';
import { didYouMean } from '@roost/shared/suggest';
import { at, errorAt, type Range, type Source } from '../../hcl/place.ts';
import type { Expression, ExpressionOf } from '../../hcl/syntax.ts';
import { describe } from '../../hcl/value.ts';
import { type Draft, draftOf, faultOfInteger, type Reading, sortedObject } from './draft.ts';
import { type Entry, entriesOf, parseJson } from './json-syntax.ts';
import type { Shape, Struct } from './schema/field.ts';
import { job } from './schema/job.ts';

/** Reads Nomad's JSON form as Go does: keys match in any case, and null leaves a field unset. */
export function readJsonJob(source: Source, reading: Reading): Draft {
  const root = parseJson(source);
  if (root.kind !== 'object') throw errorAt(root.range, 'A job in JSON is an object.', 'Write {"Job": {"ID": ...}}.');
  const entries = entriesOf(root);
  const wrapper = entries.findLast(({ key }) => key.toLowerCase() === 'job');
  if (!wrapper) return readStruct(root, job, reading);

  if (wrapper.value.kind !== 'object') throw errorAt(wrapper.range, `"${wrapper.key}" must be an object.`);
  if (wrapper.key === 'job' && entriesOf(wrapper.value).every(({ value }) => value.kind === 'object')) {
    const hint = 'Write the job in HCL, or in the JSON form that `roost job run -output` prints.';
    throw errorAt(wrapper.range, 'This is HCL written in JSON syntax, which Roost does not read.', hint, 'unsupported');
  }
  for (const { key, range } of entries.filter((entry) => entry !== wrapper)) {
    reading.findings.notice(range, `"${key}" is outside the job, so it has no effect.`);
  }
  return readStruct(wrapper.value, job, reading);
}

const suggestionSteps = 100;

function readStruct(node: ExpressionOf<'object'>, struct: Struct, reading: Reading): Draft {
  const values: Draft = {};
  const ranges = new Map<string, Range>();
  const fields = Object.entries(struct.fields);
  for (const entry of entriesOf(node)) {
    const lowerKey = entry.key.toLowerCase();
    const [key, field] = fields.find(([name]) => name.toLowerCase() === lowerKey) ?? [];
    if (!key || !field) {
      at(entry.range, () => reading.budget.charge(suggestionSteps));
      const message = `"${entry.key}" is not a known key here, so it has no effect.`;
      reading.findings.notice(entry.range, message, suggestKey(entry.key, struct));
      continue;
    }
    if (ranges.has(key)) noteRepeat(entry, reading);
    ranges.set(key, entry.range);
    values[key] = isNull(entry.value) ? null : readValue(entry.value, field.shape, `"${key}"`, reading);
  }
  const draft = draftOf(struct.fields, values);
  at(node.range, () => reading.budget.charge(fields.length));
  reading.places.setObject(draft, node.range);
  for (const [key, range] of ranges) reading.places.setKey(draft, key, range);
  return draft;
}

/** `subject` names the value at the start of a message. */
function readValue(node: Expression, shape: Shape, subject: string, reading: Reading): Json {
  if (shape.kind === 'struct' && node.kind === 'object') return readStruct(node, shape, reading);
  if (shape.kind === 'opaque' && node.kind === 'object') return readFreeValue(node, reading);
  if ((shape.kind === 'map' && node.kind === 'object') || (shape.kind === 'list' && node.kind === 'tuple')) {
    const readItem = (item: Expression): Json =>
      isNull(item) && shape.item.kind === 'string'
        ? ''
        : readValue(item, shape.item, `Each item of ${subject}`, reading);
    return readCollection(node, readItem, reading);
  }
  const value = node.kind === 'literal' ? node.value : undefined;
  if ((value?.kind === 'string' || value?.kind === 'bool') && value.kind === shape.kind) return value.value;
  if ((value?.kind === 'string' || value?.kind === 'number') && shape.kind === 'quantity') return value.value;
  if (value?.kind === 'number' && 'min' in shape) {
    const fault = faultOfInteger(value.value, shape);
    if (fault) reading.findings.error(node.range, `${subject} ${fault}`);
    return value.value;
  }
  const found = value ? describe(value) : expectedOfShape[node.kind === 'tuple' ? 'list' : 'map'];
  const hint = shape.kind === 'duration' ? 'In JSON, 30 seconds is 30000000000.' : undefined;
  reading.findings.error(node.range, `${subject} must be ${expectedOfShape[shape.kind]}, but this is ${found}.`, hint);
  return null;
}

const expectedOfShape: Readonly<Record<Shape['kind'], string>> = {
  string: 'a string',
  bool: 'true or false',
  integer: 'a whole number',
  duration: 'a number of nanoseconds',
  quantity: 'a number or a percentage such as "25%"',
  list: 'an array',
  map: 'an object',
  opaque: 'an object',
  struct: 'an object',
};

function readFreeValue(node: Expression, reading: Reading): Json {
  if (node.kind === 'object' || node.kind === 'tuple') {
    return readCollection(node, (item) => readFreeValue(item, reading), reading);
  }
  return node.kind === 'literal' && 'value' in node.value ? node.value.value : null;
}

function readCollection(
  node: ExpressionOf<'object' | 'tuple'>,
  readItem: (item: Expression) => Json,
  reading: Reading,
): Json {
  if (node.kind === 'tuple') {
    const list = node.items.map(readItem);
    for (const [index, item] of node.items.entries()) reading.places.setKey(list, index, item.range);
    return list;
  }
  const entries = new Map<string, Entry>();
  for (const entry of entriesOf(node)) {
    if (entries.has(entry.key)) noteRepeat(entry, reading);
    entries.set(entry.key, entry);
  }
  const object = sortedObject([...entries].map(([key, { value }]) => [key, readItem(value)]));
  for (const [key, { range }] of entries) reading.places.setKey(object, key, range);
  return object;
}

/** People who know the HCL form reach for its names, such as "group" for "TaskGroups". */
function suggestKey(key: string, { fields }: Struct): string | undefined {
  const [sameInHcl] = Object.entries(fields).find(([, { hclName }]) => hclName === key.toLowerCase()) ?? [];
  return sameInHcl ? `Did you mean "${sameInHcl}"?` : didYouMean(key, Object.keys(fields));
}

function noteRepeat({ key, range }: Entry, { findings }: Reading): void {
  findings.notice(range, `"${key}" is set twice, and only the last one counts.`);
}

function isNull(node: Expression): boolean {
  return node.kind === 'literal' && node.value.kind === 'null';
}
