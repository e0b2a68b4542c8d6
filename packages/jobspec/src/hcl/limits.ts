// docs/limits.md states these.

export const MAX_FILE_BYTES = 4 * 1024 * 1024;
export const MAX_TOKENS = 500_000;
/** Blocks, brackets and templates inside one another, and collections inside one another. */
export const MAX_DEPTH = 100;
/** One value, counted by `sizeOf`. */
export const MAX_VALUE_SIZE = 16_000_000;
/** What each item of a collection adds to its size, beside its characters. */
export const ITEM_SIZE = 16;
/** Of one text that `yamldecode` reads. */
export const MAX_YAML_TOKENS = 100_000;
export const MAX_STEPS = 2_000_000;
