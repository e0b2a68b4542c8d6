/** docs/limits.md states these. */
export const limits = {
  nameLength: 128,
  groups: 256,
  tasksPerGroup: 64,
  crons: 64,
  anchorLength: 512,
  pathLength: 1024,
  /** Of all the files that a job carries. In base64 they still fit in a job file. */
  carriedBytes: 2 * 1024 * 1024,
  /** Of any other list or map. */
  entries: 4096,
  count: 50_000,
  /** Of a value that is stored without being understood. */
  nesting: 32,
  patternLength: 1024,
  /** Of all the different patterns in a job's constraints and affinities. */
  patternWeight: 50_000,
  /** Of either side of any other comparison. */
  operandLength: 16_384,
  problems: 100,
  notices: 200,
} as const;
