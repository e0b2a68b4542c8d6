/** A slip of one line in the product, which the simulator must catch. */
export interface PlantedBug {
  readonly name: string;
  readonly story: string;
  /** Under packages/. */
  readonly file: string;
  readonly sound: string;
  readonly faulty: string;
  /** Where the tests begin to look. A seed that catches it only saves them time. */
  readonly firstSeed: number;
}

export const plantedBugs: readonly PlantedBug[] = [
  {
    name: 'stale-set',
    firstSeed: 11,
    story: 'The agent obeys a desired set that is older than the one it holds',
    file: 'agent/src/runner/node-runner.ts',
    sound: 'if (this.#desired && isOlder(set.stamp, this.#desired.stamp)) return;',
    faulty: '',
  },
  {
    name: 'unknown-outcome',
    firstSeed: 175,
    story: 'The server acknowledges a write whose outcome is unknown',
    file: 'control/src/cluster.ts',
    sound: "if (outcome.kind === 'unknown') {",
    faulty: 'if (false) {',
  },
  {
    name: 'silent-welcome',
    firstSeed: 13,
    story: 'The gateway sends no desired set to an agent that has reconnected',
    file: 'control/src/gateway/session.ts',
    sound: '    this.sendDesiredSet();\n',
    faulty: '',
  },
  {
    name: 'pool-overrun',
    firstSeed: 241,
    story: 'A pool forgets that nodes which are down count against max_unavailable',
    file: 'control/src/pools/starts.ts',
    sound: 'roster.unavailable.size;',
    faulty: '[...roster.unavailable].filter((node) => node.update).length;',
  },
  {
    name: 'rounding',
    firstSeed: 29,
    story: 'A rollout rounds max_unavailable up',
    file: 'control/src/rollout/limits.ts',
    sound: 'Math.floor(amountOf(maxUnavailable, count))',
    faulty: 'Math.ceil(amountOf(maxUnavailable, count))',
  },
];
