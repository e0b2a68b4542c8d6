import { evaluate } from '@roost/jobspec/hcl/evaluate';
import { parseHcl } from '@roost/jobspec/hcl/parser';
import { placeOf } from '@roost/jobspec/hcl/place';
import { Budget } from '@roost/jobspec/hcl/scope';
import type { Body } from '@roost/jobspec/hcl/syntax';
import { asEntries, asString, isMapping, type Value } from '@roost/jobspec/hcl/value';
import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { Input } from '../read-input.ts';
import { isRecord, parseSecretJson } from './parse-json.ts';

/** A variable as a file describes it. */
export interface Spec {
  readonly namespace?: string;
  readonly path?: string;
  readonly modifyIndex?: number;
  readonly items: Readonly<Record<string, string>>;
}

/** The last four are what `var get` adds, and say nothing about what to store. */
const knownFields = [
  'namespace',
  'path',
  'items',
  'modify_index',
  'create_index',
  'create_time',
  'modify_time',
  'item_count',
];
const hint =
  'A specification has "items", and may have "path" and "namespace". To choose its format: -in hcl or -in json';

/** No error quotes the file, since any part of it may be a secret. */
export function readSpec(input: Input, format: 'hcl' | 'json'): Spec {
  const refuse = (why: string, advice = hint): RoostError =>
    new RoostError('invalid', `${input.file} ${why}.`, { hint: advice });
  const content = format === 'json' ? parseSecretJson(input, hint) : readHcl(input);
  if (!isRecord(content)) throw refuse('should hold one object');
  const fields = new Map<string, unknown>();
  for (const [name, value] of Object.entries(content)) {
    if (value === null) continue;
    const field = name.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase();
    if (!knownFields.includes(field))
      throw refuse(`has an unknown field ${JSON.stringify(name)}`, didYouMean(field, knownFields));
    fields.set(field, value);
  }
  const { namespace = '', path = '', items = {}, modify_index: index = 0 } = Object.fromEntries(fields);
  if (typeof namespace !== 'string' || typeof path !== 'string')
    throw refuse('should give its path and namespace as text');
  if (!/^\d{1,15}$/.test(String(index))) throw refuse('should give its modify index as a whole number');
  if (!isRecord(items)) throw refuse('should give its items as keys and values');
  const texts = Object.entries(items).map(([key, value]): [string, string] => {
    if (typeof value === 'string') return [key, value];
    throw refuse(`should give the item ${JSON.stringify(key)} as text`, 'Put its value in quotes.');
  });
  const names = { namespace: namespace || undefined, path: path || undefined };
  return { ...names, modifyIndex: Number(index) || undefined, items: Object.fromEntries(texts) };
}

function readHcl({ text, file }: Input): unknown {
  try {
    return plainBody(parseHcl(text, file));
  } catch (error) {
    if (!(error instanceof RoostError) || error.code === 'too-large') throw error;
    const where = error.place ? `, at line ${error.place.line}, column ${error.place.column}` : '';
    throw new RoostError('invalid', `${file} is not a valid specification in HCL${where}.`, {
      hint: 'Write each item once, as key = "value", in one block named items. In a value, write "$${" for "${".',
    });
  }
}

function plainBody({ attributes, blocks }: Body): Record<string, unknown> {
  const scope = { variables: new Map(), functions: new Map(), budget: new Budget() };
  const fields = new Map(attributes.map(({ name, expression }) => [name, plain(evaluate(expression, scope))]));
  for (const { type, labels, body, range } of blocks) {
    if (fields.has(type) || labels.length > 0)
      throw new RoostError('invalid', 'A stray block.', { place: placeOf(range) });
    fields.set(type, plainBody(body));
  }
  return Object.fromEntries(fields);
}

function plain(value: Value): unknown {
  if (!isMapping(value)) return asString(value);
  return Object.fromEntries([...asEntries(value)].map(([key, each]) => [key, plain(each)]));
}
