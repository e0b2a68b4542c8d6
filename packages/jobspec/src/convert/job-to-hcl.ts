import { isDeepStrictEqual } from 'node:util';
import type { Json, JsonObject } from '@roost/shared/data';
import { formatDuration } from '@roost/shared/duration';
import type { Job } from '@roost/shared/job';
import { isName, type WrittenAttribute, type WrittenBlock, writeHcl } from '../hcl/write.ts';
import type { Field, Struct } from '../nomad/file/schema/field.ts';
import { job as jobStruct } from '../nomad/file/schema/job.ts';
import { structOf } from '../nomad/file/vocabulary.ts';
import { isObject } from '../nomad/model/json-values.ts';
import { jobToNomad } from '../nomad/model/to-nomad.ts';
import { configBlockOf } from './config-block.ts';
import { defaultsAt, idleWhenEmpty, type Spot } from './defaults.ts';

/** A job as a person would write it. It follows the schema that job files are read by, so a new field needs no code. */
export function jobToHcl(job: Job): string {
  return writeHcl(blockOf({ type: 'job', json: jobToNomad(job), index: 0, jobType: job.type }, jobStruct));
}

function blockOf(spot: Spot, struct: Struct): WrittenBlock {
  const json = asWritten(spot);
  const defaults = defaultsAt(spot);
  const attributes: WrittenAttribute[] = [];
  const blocks: WrittenBlock[] = [];
  for (const [key, field] of Object.entries(struct.fields)) {
    const [name, value] = [field.hclName, json[key] ?? null];
    if (name === undefined || value === null) continue;
    if (field.form !== 'attribute') {
      if (isObject(value) && field.form === 'attribute-or-block' && !Object.keys(value).every(isName)) {
        attributes.push([name, value]);
      } else blocks.push(...innerBlocks(name, value, field, spot));
    } else if (value !== field.unset && !isDeepStrictEqual(value, defaults[key])) {
      attributes.push([name, attributeValue(name, value, field)]);
    }
  }
  return {
    type: spot.type,
    label: labelOf(spot, struct),
    attributes: ordered(attributes, attributeOrder, ([name]) => name),
    blocks: ordered(withEnvValues(blocks), blockOrder, ({ type }) => type),
  };
}

/** Undoes what reading a job file rearranges. */
function asWritten({ type, json }: Spot): JsonObject {
  const joined = (...keys: string[]): Json => keys.flatMap((key) => json[key] ?? []);
  if (type === 'network')
    return { ...json, ReservedPorts: null, DynamicPorts: joined('ReservedPorts', 'DynamicPorts') };
  return type === 'task' ? { ...json, Identities: joined('Identity', 'Identities') } : json;
}

function labelOf({ type, json }: Spot, { fields, shorthands }: Struct): string | undefined {
  if (type === 'job') return String(json.ID);
  if (shorthands.resource) return String(json.Type).replace('vertical_', '');
  const key = Object.keys(fields).find((each) => fields[each]?.form === 'label');
  return key && String(json[key] ?? '');
}

function innerBlocks(type: string, value: Json, field: Field, parent: Spot): WrittenBlock[] {
  const struct = structOf(field);
  const objects = (
    isObject(value) && struct && field.shape.kind === 'map' ? Object.values(value) : [value].flat()
  ).filter(isObject);
  return objects.flatMap((json, index) => {
    if (field.shape.kind === 'opaque') return configBlockOf(type, json);
    if (!struct)
      return {
        type,
        attributes: Object.entries(json).map(([name, text]): WrittenAttribute => [name, text ?? '']),
        blocks: [],
      };
    const block = blockOf({ type, json, index, parent, jobType: parent.jobType }, struct);
    return idleWhenEmpty.has(type) && block.attributes.length + block.blocks.length === 0 ? [] : block;
  });
}

function attributeValue(name: string, value: Json, { shape }: Field): Json {
  if (name === 'data_base64')
    return String(value)
      .replace(/.{76}(?=.)/g, '$&\n')
      .replace(/(?<=\n.*)$/, '\n');
  return shape.kind === 'duration' && typeof value === 'number' ? durationOf(value) : value;
}

function durationOf(ns: number): string {
  const ms = ns / 1e6;
  if (ms < 0 || !Number.isInteger(ms)) return `${ns}ns`;
  const rest = ms % 1000;
  return ms < 1000 || rest === 0 ? formatDuration(ms) : `${formatDuration(ms - rest)}${rest}ms`;
}

/** Folds each run of `env_source "value"` blocks into one `env_source "values"`. */
function withEnvValues(blocks: readonly WrittenBlock[]): WrittenBlock[] {
  const folded: WrittenBlock[] = [];
  let run: WrittenAttribute[] | undefined;
  for (const block of blocks) {
    const { name, value = '' } = Object.fromEntries(block.attributes);
    if (block.type !== 'env_source' || block.label !== 'value' || typeof name !== 'string' || !isName(name)) {
      folded.push(block);
      run = undefined;
      continue;
    }
    if (!run || run.some(([earlier]) => earlier === name)) {
      run = [];
      folded.push({ ...block, label: 'values', attributes: run });
    }
    run.push([name, value]);
  }
  return folded;
}

// What something is and where it runs come first, and long texts last. "*" stands for every other name.
const attributeOrder =
  'name type driver port volume source destination attribute operator * tags canary_tags meta data'.split(' ');
const blockOrder = [
  ...'periodic parameterized constraint affinity spread anchor starts_after labels lifecycle network volume'.split(' '),
  ...'config env env_source volume_mount variable_files artifact template file service'.split(' '),
  ...'startup_probe readiness_probe liveness_probe resources update restart * task group'.split(' '),
];

function ordered<Item>(items: readonly Item[], order: readonly string[], nameOf: (item: Item) => string): Item[] {
  const rankOf = (item: Item): number => order.indexOf(order.includes(nameOf(item)) ? nameOf(item) : '*');
  return items.toSorted((a, b) => rankOf(a) - rankOf(b));
}
