/** docs/limits.md states these. */
export const limits = {
  /** Of one host config's files, units and commands, once unpacked. */
  configBytes: 512 * 1024,
  /** Of all the host configs that are applied together. */
  totalBytes: 4 * 1024 * 1024,
  files: 256,
  units: 256,
  windows: 32,
  timeoutMs: 24 * 3_600_000,
  /** Of a window or a soak. */
  longestMs: 366 * 24 * 3_600_000,
} as const;
