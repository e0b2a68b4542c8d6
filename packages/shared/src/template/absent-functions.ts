export interface AbsentFunction {
  /** What it takes that Roost lacks. */
  readonly needs: string;
  /** What to use in its place, as a sentence. */
  readonly hint: string;
}

const groups: readonly (readonly [readonly string[], AbsentFunction])[] = [
  [
    ['secret', 'secrets', 'pkiCert'],
    { needs: 'Vault', hint: 'Store the secret with `roost var put`, and read it with nomadVar.' },
  ],
  [
    ['connect', 'caLeaf', 'caRoots', 'peerings', 'partitions', 'exportedServices', 'importedServices'],
    { needs: 'Consul Connect', hint: 'Find the instances with service or nomadService, and connect to them directly.' },
  ],
  [['plugin', 'writeToFile'], { needs: 'access to the host', hint: 'Use a prestart task, or another template block.' }],
];

/** consul-template's functions that Roost does not have. */
export const absentFunctions: ReadonlyMap<string, AbsentFunction> = new Map(
  groups.flatMap(([names, absent]) => names.map((name) => [name, absent] as const)),
);
