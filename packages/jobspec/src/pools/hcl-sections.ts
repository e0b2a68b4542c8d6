import { ownValue } from '@roost/shared/data';
import { expandBlocks, type ScopedBlock } from '../hcl/blocks.ts';
import { evaluate } from '../hcl/evaluate.ts';
import { at, type Range } from '../hcl/place.ts';
import type { Scope } from '../hcl/scope.ts';
import type { Attribute, Block } from '../hcl/syntax.ts';
import { asEntries, asString, isMapping, isSequence, objectValue, type Value } from '../hcl/value.ts';
import type { Entry, Tree } from '../kubernetes/tree.ts';
import { checkAttributeName, checkBlockType, checkLabels, checkSingle } from '../nomad/file/body-check.ts';
import type { Findings } from '../nomad/file/findings.ts';
import type { Shape } from './hcl-shapes.ts';

/** An evaluated block. Its settings are a tree like YAML's, so that both are checked by the same code. */
export interface Section {
  readonly type: string;
  readonly label: string;
  readonly range: Range;
  readonly settings: Tree;
  readonly inner: readonly Section[];
}

/** Evaluates a block and all inside it, and reports every name that its shape lacks. */
export function evaluateSection({ block, scope }: ScopedBlock, shape: Shape, findings: Findings): Section {
  const { type, labels, range } = block;
  const { attributes = [], maps = [], blocks = {} } = shape;
  const body = shape.isOpaque ? { ...block.body, attributes: [], blocks: [] } : block.body;
  const vocabulary = {
    where: type ? `in a ${type} block` : 'at the top of a file of pools and host configs',
    attributes: [...attributes, ...maps],
    blocks: [...Object.keys(blocks), ...maps],
    hintFor: (name: string) => ownValue(hints, `${type}.${name}`),
  };
  checkLabels(block, shape.isNamed ?? false, findings);
  const entries = new Map<string, Entry>();
  const set = (key: string, place: Range, read: () => Value): void => {
    const value = findings.attempt(() => at(place, () => (maps.includes(key) ? textsOf : treeOf)(read(), place)));
    if (value) entries.set(key, { key: place, value });
  };
  for (const attribute of body.attributes) {
    checkAttributeName(attribute, vocabulary, findings);
    if (vocabulary.attributes.includes(attribute.name)) {
      set(attribute.name, attribute.range, () => evaluate(attribute.expression, scope));
    }
  }
  const known = body.blocks.filter((each) => {
    const written = each.type === 'dynamic' ? each.labels[0] : each.type;
    return written === undefined || checkBlockType(written, each.range, vocabulary, findings);
  });
  const expanded = findings.attempt(() => expandBlocks({ ...body, blocks: known }, scope)) ?? [];
  for (const name of vocabulary.blocks.filter((each) => !blocks[each]?.isRepeatable)) {
    const written = [
      ...body.attributes.filter((each) => each.name === name),
      ...expanded.map((each) => each.block).filter((each) => each.type === name),
    ];
    checkSingle(name, written.map(rangeOf), findings);
  }
  const inner = expanded.flatMap((each) => {
    const innerShape = blocks[each.block.type];
    if (innerShape) return [evaluateSection(each, innerShape, findings)];
    set(each.block.type, each.block.range, () => mapBlockValue(each.block, each.scope, findings));
    return [];
  });
  return { type, label: labels[0] ?? '', range, settings: { ...range, kind: 'map', entries }, inner };
}

const hints: Readonly<Record<string, string>> = {
  'host_config.pools': 'It names one pool. Other pools take its host configs with configs_from = ["NAME"].',
  'window.end': 'Say how long it is open: duration = "4h".',
  'file.source': 'Write content = file("PATH").',
  'file.owner': 'Write user = "NAME" and group = "NAME".',
};

function rangeOf({ range }: Attribute | Block): Range {
  return range;
}

function mapBlockValue(block: Block, scope: Scope, findings: Findings): Value {
  checkLabels(block, false, findings);
  for (const { range } of block.body.blocks) {
    findings.error(range, `A block is not expected in a ${block.type} block.`, 'Write NAME = "VALUE".');
  }
  return objectValue(block.body.attributes.map(({ name, expression }) => [name, evaluate(expression, scope)]));
}

function treeOf(value: Value, range: Range): Tree {
  if (isSequence(value)) return { ...range, kind: 'list', items: value.items.map((item) => textOf(item, range)) };
  if (isMapping(value)) return textsOf(value, range);
  return { ...range, kind: 'scalar', value: value.kind === 'null' ? null : value.value };
}

function textsOf(value: Value, range: Range): Tree {
  if (value.kind === 'null') return treeOf(value, range);
  const entries = [...asEntries(value)].map(
    ([key, item]) => [key, { key: range, value: textOf(item, range) }] as const,
  );
  return { ...range, kind: 'map', entries: new Map(entries) };
}

function textOf(value: Value, range: Range): Tree {
  return { ...range, kind: 'scalar', value: asString(value) };
}
