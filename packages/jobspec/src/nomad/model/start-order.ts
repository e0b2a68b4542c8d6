import { findCycles } from '@roost/shared/cycles';
import { type Anchor, type Dependency, type Group, isBatch, type JobType } from '@roost/shared/job';
import { didYouMean } from '@roost/shared/suggest';
import { nonEmpty } from '../../optional.ts';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { limits } from './limits.ts';

/** What ties a group to others: the node that they share, and the order in which they start. */
export function readTies(group: Block, type: JobType): Pick<Group, 'anchors' | 'startsAfter' | 'mayComplete'> {
  const [anchorNames, groupNames] = [new Set<string>(), new Set<string>()];
  const mayComplete = group.flag('MayComplete') || undefined;
  if (mayComplete && isBatch(type)) group.notice('MayComplete', `may_complete has no effect in a ${type} job.`);
  return {
    anchors: nonEmpty(group.blocks('Anchors').map((block) => readAnchor(block, anchorNames))),
    startsAfter: nonEmpty(group.blocks('StartsAfter', limits.groups).map((block) => readDependency(block, groupNames))),
    mayComplete,
  };
}

function readAnchor(block: Block, taken: Set<string>): Anchor {
  const name = readOnce(block, 'Name', 'anchor', taken);
  const volumes = block.texts('Volumes');
  if (/[\s\p{Cc}]/u.test(name) || name.length > limits.anchorLength)
    block.expected('Name', `at most ${limits.anchorLength} characters, with no spaces`);
  if (volumes.includes('')) block.invalid('Volumes', 'cannot hold an empty name.');
  block.finish();
  return { name, volumes };
}

function readDependency(block: Block, taken: Set<string>): Dependency {
  const dependency = {
    group: readOnce(block, 'Group', 'starts_after', taken),
    condition: block.oneOf('Condition', ['started', 'healthy', 'completed']) ?? 'started',
    isOptional: block.flag('Optional') ?? false,
  };
  block.finish();
  return dependency;
}

function readOnce(block: Block, key: string, kind: string, taken: Set<string>): string {
  const name = block.requiredText(key);
  block.setTitle(kind, name);
  if (taken.has(name)) block.invalid(key, `is also that of an earlier ${kind}.`, 'Remove one of them.');
  taken.add(name);
  return name;
}

/** Refuses a wait that could never end. `blocks` are those that `groups` were read from. */
export function checkStartOrder(blocks: readonly Block[], groups: readonly Group[], type: JobType): void {
  const byName = new Map(groups.map((group) => [group.name, group]));
  const cycles = findCycles(byName.keys(), (name) => byName.get(name)?.startsAfter?.map(({ group }) => group) ?? []);
  // A cycle is reported at the block that closes it.
  const cyclesByCloser = new Map(cycles.map((cycle) => [cycle.at(-2), cycle.slice(0, -1)]));
  for (const [index, group] of groups.entries()) {
    for (const [position, { group: name, condition }] of (group.startsAfter ?? []).entries()) {
      const block = blocks[index]?.child(['StartsAfter', position], {}, `starts_after ${quote(name)}`);
      const awaited = byName.get(name);
      const cycle = cyclesByCloser.get(group.name);
      if (!awaited) {
        const hint = didYouMean(name, byName.keys()) ?? 'Name another group of this job.';
        block?.invalid('Group', `${quote(name)} is not in this job.`, hint);
      } else if (cycle?.[0] === name) {
        const hint = 'Remove one of these starts_after blocks.';
        block?.invalid('Group', `would wait for itself: ${[group.name, ...cycle].map(quote).join(' after ')}.`, hint);
      } else if (condition === 'completed' && !isBatch(type) && !awaited.mayComplete) {
        const hint = `Set may_complete = true in the group ${quote(name)}.`;
        block?.invalid('Condition', `"completed" is never met, since a ${type} job restarts what ends.`, hint);
      }
    }
  }
}
