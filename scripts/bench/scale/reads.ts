/** What the reads are about. */
export interface Subjects {
  readonly nodeIds: readonly string[];
  readonly allocationIds: readonly string[];
  /** The job that is being rolled out, which is the dearest to read. */
  readonly job: string;
}

interface Read {
  readonly name: string;
  /** Of every twenty reads. */
  readonly share: number;
  pathOf(subjects: Subjects): string;
}

export const readsPerSecond = Number(process.env.READS_PER_SECOND ?? 50);

export const reads: readonly Read[] = [
  { name: 'a node', share: 4, pathOf: ({ nodeIds }) => `/node/${anyOf(nodeIds)}` },
  { name: 'an allocation', share: 4, pathOf: ({ allocationIds }) => `/allocation/${anyOf(allocationIds)}` },
  { name: "a node's allocations", share: 2, pathOf: ({ nodeIds }) => `/node/${anyOf(nodeIds)}/allocations` },
  { name: 'the job', share: 2, pathOf: ({ job }) => `/job/${job}` },
  { name: 'its summary', share: 2, pathOf: ({ job }) => `/job/${job}/summary` },
  { name: 'its deployment', share: 2, pathOf: ({ job }) => `/job/${job}/deployment` },
  { name: 'a page of nodes', share: 2, pathOf: () => '/nodes?per_page=100' },
  { name: "a page of the job's allocations", share: 1, pathOf: ({ job }) => `/job/${job}/allocations?per_page=100` },
  { name: 'a page of all allocations', share: 1, pathOf: () => '/allocations?per_page=100' },
];

export function anyOf<Item>(items: readonly Item[]): Item | undefined {
  return items[Math.floor(Math.random() * items.length)];
}
