import { type Affinity, isSystem, type JobType, type Spread } from '@roost/shared/job';
import { nonEmpty } from '../../optional.ts';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { readComparison } from './constraints.ts';

const defaultWeight = 50;

export function readAffinities(parent: Block, type: JobType): Affinity[] | undefined {
  return nonEmpty(preferenceBlocks(parent, 'Affinities', type).map(readAffinity));
}

export function readSpreads(parent: Block, type: JobType): Spread[] | undefined {
  return nonEmpty(preferenceBlocks(parent, 'Spreads', type).map(readSpread));
}

/** Nomad refuses them in a system job, and lets them pass in a sysbatch job. */
function preferenceBlocks(parent: Block, key: string, type: JobType): Block[] {
  const blocks = parent.blocks(key);
  if (blocks.length === 0 || !isSystem(type)) return blocks;
  const where = `a ${type} job, which runs on every node that meets its constraints`;
  if (type === 'system') parent.invalid(key, `is not allowed in ${where}.`, 'Remove the block, or use a constraint.');
  else parent.notice(key, `affinity and spread have no effect in ${where}.`);
  return blocks;
}

function readAffinity(block: Block): Affinity {
  const affinity = {
    ...readComparison(block, 'affinity'),
    weight: block.integer('Weight', -100, 100) ?? defaultWeight,
  };
  if (affinity.weight === 0)
    block.invalid('Weight', 'cannot be 0.', 'Use 1 to 100 to attract, or -1 to -100 to repel.');
  block.finish();
  return affinity;
}

function readSpread(block: Block): Spread {
  const attribute = block.requiredText('Attribute');
  const weight = block.integer('Weight', 1, 100) ?? defaultWeight;
  const values = new Set<string>();
  const targets = block.blocks('SpreadTarget').map((target) => readTarget(target, values));
  const total = targets.reduce((sum, { percent }) => sum + percent, 0);
  if (total > 100) block.invalid('SpreadTarget', `percentages add up to ${total}, which is more than 100.`);
  block.finish();
  return { attribute, weight, targets };
}

function readTarget(block: Block, taken: Set<string>): Spread['targets'][number] {
  const value = block.text('Value') ?? '';
  block.setTitle('target', value);
  if (taken.has(value)) block.invalid('Percent', `is given twice for ${quote(value)}.`, 'Remove one of the targets.');
  taken.add(value);
  const percent = block.integer('Percent', 0, 100) ?? 0;
  block.finish();
  return { value, percent };
}
