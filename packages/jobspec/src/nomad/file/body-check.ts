import { didYouMean } from '@roost/shared/suggest';
import { placeOf, type Range } from '../../hcl/place.ts';
import type { Attribute, Block, Body } from '../../hcl/syntax.ts';
import type { Findings } from './findings.ts';

/** The names that a block may hold. */
export interface Vocabulary {
  /** Ends "... is not expected", such as `in a task block`. */
  readonly where: string;
  readonly attributes: readonly string[];
  readonly blocks: readonly string[];
  /** Says where else a name belongs. */
  readonly hintFor?: (name: string) => string | undefined;
}

/** Reports every attribute and block of a body that is not in its vocabulary. */
export function checkNames(body: Body, vocabulary: Vocabulary, findings: Findings): void {
  for (const attribute of body.attributes) checkAttributeName(attribute, vocabulary, findings);
  for (const block of body.blocks) checkBlockType(block.type, block.range, vocabulary, findings);
}

export function checkAttributeName({ name, range }: Attribute, vocabulary: Vocabulary, findings: Findings): void {
  if (vocabulary.attributes.includes(name)) return;
  if (vocabulary.blocks.includes(name)) {
    findings.error(range, `"${name}" is a block, not an attribute.`, `Write ${name} { ... }, without "=".`);
  } else {
    findings.error(range, `The attribute "${name}" is not expected ${vocabulary.where}.`, suggest(name, vocabulary));
  }
}

export function checkBlockType(type: string, range: Range, vocabulary: Vocabulary, findings: Findings): boolean {
  if (vocabulary.blocks.includes(type)) return true;
  if (vocabulary.attributes.includes(type)) {
    findings.error(range, `"${type}" is an attribute, not a block.`, `Write ${type} = ...`);
  } else {
    findings.error(range, `The block "${type}" is not expected ${vocabulary.where}.`, suggest(type, vocabulary));
  }
  return false;
}

export function checkLabels({ type, labels, range }: Block, isNamed: boolean, findings: Findings): void {
  if (labels.length === (isNamed ? 1 : 0)) return;
  const hint = isNamed ? `Write ${type} "NAME" { ... }.` : `Write ${type} { ... }.`;
  if (!isNamed) findings.error(range, `This ${type} block takes no label.`, hint);
  else if (labels.length === 0) findings.error(range, `This ${type} block needs a name.`, hint);
  else findings.error(range, `This ${type} block takes one label, but has ${labels.length}.`, hint);
}

/** Reports all but the first of things that may be written once. */
export function checkSingle(name: string, ranges: readonly Range[], findings: Findings): void {
  const [first, second] = ranges;
  if (!first || !second) return;
  findings.error(
    second,
    `Only one "${name}" is allowed here.`,
    `The first is on line ${placeOf(first).line}. Keep one.`,
  );
}

export function attributeNamed(body: Body, name: string): Attribute | undefined {
  return body.attributes.find((attribute) => attribute.name === name);
}

function suggest(name: string, { attributes, blocks, hintFor }: Vocabulary): string | undefined {
  const hints = [didYouMean(name, [...attributes, ...blocks]), hintFor?.(name)];
  return hints.filter((hint) => hint !== undefined).join(' ') || undefined;
}
