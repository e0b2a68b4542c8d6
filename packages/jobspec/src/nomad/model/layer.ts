import type { Block } from './block.ts';
import { isDefault } from './json-values.ts';

/** What one block sets, to be merged over the defaults and the block further out. */
export interface Layer<Policy> {
  readonly block: Block;
  readonly values: Partial<Policy>;
}

/** The innermost block that sets one of the values that do not go together. */
export function blame<Policy>(outer: Layer<Policy>, inner: Layer<Policy>, ...keys: (keyof Policy)[]): Block {
  return keys.some((key) => key in inner.values) ? inner.block : outer.block;
}

/** A block of zeros passes: Nomad's server puts those into the jobs that it exports. */
export function forbidBlock(parent: Block, key: string, where: string): void {
  if (!isDefault(parent.peek(key), {})) parent.invalid(key, `is not allowed in ${where}.`, 'Remove the block.');
}
