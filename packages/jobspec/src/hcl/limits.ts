// docs/limits.md states these.

export const maxFileBytes = 4 * 1024 * 1024;
export const maxTokens = 500_000;
/** Blocks, brackets and templates inside one another, and collections inside one another. */
export const maxDepth = 100;
/** One value, counted by `sizeOf`. */
export const maxValueSize = 16_000_000;
/** What each item of a collection adds to its size, beside its characters. */
export const itemSize = 16;
/** Of one text that `yamldecode` reads. */
export const maxYamlTokens = 100_000;
export const maxSteps = 2_000_000;
