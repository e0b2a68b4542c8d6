import { didYouMean } from '@roost/shared/suggest';
import { evaluate } from './evaluate.ts';
import { pairsOf } from './members.ts';
import { at, errorAt } from './place.ts';
import { childScope, type Scope } from './scope.ts';
import type { Block, Body, Expression } from './syntax.ts';
import { asItems, asString, objectValue } from './value.ts';

export interface ScopedBlock {
  readonly block: Block;
  /** For the block's attributes, and for expanding the blocks inside it. */
  readonly scope: Scope;
}

/** The blocks directly inside a body, in order, with each `dynamic` one replaced by those it generates. */
export function expandBlocks(body: Body, scope: Scope): ScopedBlock[] {
  return body.blocks.flatMap((block) =>
    at(block.range, () => {
      chargeFor(block, scope);
      return block.type === 'dynamic' ? generate(readDynamic(block), scope) : [{ block, scope }];
    }),
  );
}

/** Whoever asked for a block goes on to decode it, which is many times the work of an ordinary step. */
const blockSteps = 40;
const dynamicSettings = ['for_each', 'iterator', 'labels'];

interface Dynamic {
  /** Has the generated type and the content's body, but no labels yet. */
  readonly pattern: Block;
  readonly forEach: Expression;
  readonly iterator: string;
  readonly labels: Expression | undefined;
}

function chargeFor({ range, body }: Block, { budget }: Scope): void {
  budget.charge(blockSteps);
  budget.chargeSize(body.attributes.reduce((size, { name }) => size + name.length, range.end - range.start));
}

function generate({ pattern, forEach, iterator, labels }: Dynamic, outer: Scope): ScopedBlock[] {
  const collection = evaluate(forEach, outer);
  return at(forEach.range, () => pairsOf(collection, outer.budget)).map(([key, value]) => {
    chargeFor(pattern, outer);
    const scope = childScope(outer, [[iterator, objectValue(Object.entries({ key, value }))]]);
    const names = labels ? at(labels.range, () => asItems(evaluate(labels, scope)).map(asString)) : [];
    return { block: { ...pattern, labels: names }, scope };
  });
}

function readDynamic(block: Block): Dynamic {
  const [type, extraLabel] = block.labels;
  if (type === undefined || extraLabel !== undefined) {
    const hint = 'For example: dynamic "port" { ... }. The labels of the generated blocks go in labels = [...].';
    throw errorAt(block.range, 'A dynamic block takes one label: the type of block to generate.', hint);
  }
  const settings = new Map<string, Expression>();
  for (const { name, expression, range } of block.body.attributes) {
    if (!dynamicSettings.includes(name)) {
      const hint = didYouMean(name, dynamicSettings) ?? 'Settings of the generated blocks go inside content { ... }.';
      throw errorAt(range, `A dynamic block has no setting "${name}".`, hint);
    }
    settings.set(name, expression);
  }
  const forEach = settings.get('for_each');
  if (!forEach) throw errorAt(block.range, 'This dynamic block has no for_each.', 'Set it to a list, set or map.');
  const iterator = settings.get('iterator');
  if (iterator && iterator.kind !== 'variable') {
    throw errorAt(
      iterator.range,
      'The iterator must be a plain name, without quotes.',
      'For example: iterator = item.',
    );
  }
  const pattern = { type, labels: [], body: contentOf(block), range: block.range };
  return { pattern, forEach, iterator: iterator?.name ?? type, labels: settings.get('labels') };
}

function contentOf(dynamic: Block): Body {
  const hint = 'Put the body of the generated blocks inside one content { ... }.';
  const [content, second] = dynamic.body.blocks;
  const stranger = dynamic.body.blocks.find(({ type }) => type !== 'content');
  if (stranger) {
    const message = `A dynamic block cannot hold a "${stranger.type}" block.`;
    throw errorAt(stranger.range, message, didYouMean(stranger.type, ['content']) ?? hint);
  }
  if (!content) throw errorAt(dynamic.range, 'This dynamic block has no content.', hint);
  if (second) throw errorAt(second.range, 'This dynamic block already has its content.', hint);
  if (content.labels.length > 0) {
    throw errorAt(content.range, 'A content block takes no labels.', 'Set labels = [...] in the dynamic block.');
  }
  return content.body;
}
