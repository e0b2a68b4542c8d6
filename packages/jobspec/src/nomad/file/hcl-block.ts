import type { Json } from '@roost/shared/data';
import { expandBlocks, type ScopedBlock } from '../../hcl/blocks.ts';
import { at } from '../../hcl/place.ts';
import { attributeNamed, checkAttributeName, checkBlockType, checkLabels, checkSingle } from './body-check.ts';
import { type Draft, draftOf, type Reading, sortedObject } from './draft.ts';
import { expandEnvValues } from './env-values.ts';
import { readAttribute, readMapBody, readOpaqueBody } from './hcl-values.ts';
import { rewrite } from './rewrite.ts';
import type { Field, Struct } from './schema/field.ts';
import { hclFieldsOf, structOf, vocabularyOf } from './vocabulary.ts';

/** Reads one block of HCL, and all inside it, as the object that Nomad makes of it. */
export function readBlock({ block, scope }: ScopedBlock, struct: Struct, reading: Reading): Draft {
  const fields = hclFieldsOf(struct);
  const inner = innerBlocks({ block, scope }, struct, reading);
  const values: Draft = {};
  for (const [key, field] of fields) {
    const blocks = inner.get(field.hclName ?? '') ?? [];
    values[key] = readField({ block, scope }, blocks, field, reading) ?? field.hclDefault;
  }

  const draft = draftOf(struct.fields, values);
  reading.places.setObject(draft, block.range);
  for (const [key, { hclName = '' }] of fields) {
    const written = attributeNamed(block.body, hclName) ?? inner.get(hclName)?.[0]?.block;
    reading.places.setKey(draft, key, written?.range);
  }
  const shorthands = draftOf(struct.shorthands, values);
  at(block.range, () => rewrite(struct, { ...reading, draft, shorthands, labels: block.labels }));
  return draft;
}

/** By type, with dynamic blocks expanded. Reports every name that does not belong. */
function innerBlocks({ block, scope }: ScopedBlock, struct: Struct, { findings }: Reading): Map<string, ScopedBlock[]> {
  const vocabulary = vocabularyOf(block.type, struct);
  for (const attribute of block.body.attributes) checkAttributeName(attribute, vocabulary, findings);
  const byType = new Map<string, ScopedBlock[]>();
  for (const written of block.body.blocks) {
    const type = written.type === 'dynamic' ? written.labels[0] : written.type;
    if (type !== undefined && !checkBlockType(type, written.range, vocabulary, findings)) continue;
    const expanded = findings.attempt(() => expandBlocks({ ...block.body, blocks: [written] }, scope));
    for (const each of (expanded ?? []).flatMap(expandEnvValues)) {
      const siblings = byType.get(each.block.type) ?? [];
      siblings.push(each);
      byType.set(each.block.type, siblings);
    }
  }
  return byType;
}

function readField(
  { block, scope }: ScopedBlock,
  blocks: readonly ScopedBlock[],
  field: Field,
  reading: Reading,
): Json | undefined {
  const { hclName: name } = field;
  if (name === undefined) return block.labels[0];
  const attribute = field.form === 'block' ? undefined : attributeNamed(block.body, name);
  if (attribute) {
    checkSingle(name, [attribute.range, ...blocks.map((each) => each.block.range)], reading.findings);
    return readAttribute(attribute, field, scope, reading);
  }
  if (field.isRequired)
    reading.findings.error(block.range, `This ${block.type} block needs "${name}".`, `Add ${name} = ...`);
  return readBlocks(blocks, field, reading);
}

function readBlocks(blocks: readonly ScopedBlock[], field: Field, reading: Reading): Json | undefined {
  const [first] = blocks;
  if (!first) return undefined;
  const { shape } = field;
  const struct = structOf(field);
  const isNamed = struct !== undefined && hclFieldsOf(struct).some(([, { form }]) => form === 'label');
  for (const { block } of blocks) checkLabels(block, isNamed, reading.findings);

  if (struct && shape.kind === 'list') return blocks.map((each) => readBlock(each, struct, reading));
  if (struct && shape.kind === 'map') return readByLabel(blocks, struct, reading);
  checkSingle(
    first.block.type,
    blocks.map(({ block }) => block.range),
    reading.findings,
  );
  if (struct) return readBlock(first, struct, reading);
  if (shape.kind === 'map') return readMapBody(first.block, shape.item, first.scope, reading);
  return readOpaqueBody(first.block, first.scope, reading);
}

function readByLabel(blocks: readonly ScopedBlock[], struct: Struct, reading: Reading): Draft {
  const byLabel = new Map<string, Draft>();
  for (const each of blocks) {
    const { type, labels, range } = each.block;
    const [label = ''] = labels;
    if (byLabel.has(label)) {
      reading.findings.notice(
        range,
        `This replaces the earlier ${type} block named "${label}".`,
        'Remove or rename one.',
      );
    }
    byLabel.set(label, readBlock(each, struct, reading));
  }
  return sortedObject(byLabel);
}
