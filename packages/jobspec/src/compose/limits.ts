const mebibyte = 1024 * 1024;

/** docs/limits.md states these. */
export const limits = {
  /** Of any one file that is read: YAML, env file, secret or config. */
  fileBytes: mebibyte,
  /** Of all the YAML files of a project. */
  yamlBytes: 2 * mebibyte,
  yamlFiles: 64,
  /** Of all the YAML files of a project. */
  tokens: 200_000,
  nesting: 64,
  /** What aliases, `extends`, variables and port ranges grow a project to: characters, and 16 for each value. */
  expandedSize: 16_000_000,
  services: 256,
  portsPerService: 2048,
  /** Of one bind mount that travels with the job. */
  bindBytes: mebibyte,
  bindEntries: 256,
  /** Of all that travels with a project, counted once for each service that has it. */
  carriedBytes: 2 * mebibyte,
} as const;
