/** docs/limits.md states these. */
export const limits = {
  /** Of all the files that are applied together. */
  totalBytes: 4 * 1024 * 1024,
  /** Of all those files too. */
  tokens: 300_000,
  nesting: 64,
  /** What the aliases of one file stand for: characters, and 16 for each value. */
  aliasedSize: 4_000_000,
  resources: 1000,
  containers: 64,
  /** Of a Job whose pods do not all run at once. */
  completionsInTurn: 100,
  /** Of any other list or map. */
  entries: 4096,
  /** Of one ConfigMap or Secret. */
  dataBytes: 1024 * 1024,
  problems: 100,
  notices: 200,
} as const;
