import { didYouMean } from '@roost/shared/suggest';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { limits } from './limits.ts';

/** Reads the name of a block that needs one, and refuses one that a sibling in `taken` has. */
export function readName(block: Block, key: string, kind: string, taken: Set<string>): string {
  const name = block.text(key) ?? '';
  block.setTitle(kind, name);
  checkName(block, key, name);
  if (taken.has(name)) block.invalid(key, `is also that of an earlier ${kind}.`, `Give each ${kind} its own.`);
  taken.add(name);
  return name;
}

/** Names end up in folders, environment variables and terminals. */
export function checkName(block: Block, key: string, name: string): void {
  if (name === '') block.invalid(key, 'is missing.');
  else if (Buffer.byteLength(name) > limits.nameLength) block.expected(key, `at most ${limits.nameLength} bytes long`);
  else if (/[\p{Cc}\p{Cs}]/u.test(name)) block.invalid(key, 'cannot hold control characters.');
  else if (name === '.' || name === '..') block.invalid(key, `cannot be ${quote(name)}.`);
}

export type PortLabels = ReadonlySet<string>;

export function checkPortLabel(block: Block, key: string, label: string, labels: PortLabels): void {
  if (labels.has(label)) return;
  const hint = didYouMean(label, labels) ?? `Add port ${quote(label)} {} to the group's network block.`;
  block.invalid(key, `names ${quote(label)}, but the group has no such port.`, hint);
}
