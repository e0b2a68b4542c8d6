import { editManifest } from '@roost/jobspec/edit/manifest';
import { isSystem, type Job } from '@roost/shared/job';
import type { JobVersion } from '../state/records.ts';

/** A job and the text that says the same. */
export type Written = Pick<JobVersion, 'job' | 'source'>;

/** Gives groups new counts. A manifest is edited to match. Any other source would be stale, and is dropped. */
export function withCounts({ job, source }: Written, counts: ReadonlyMap<string, number>): Written {
  const groups = job.groups.map((group) => ({ ...group, count: counts.get(group.name) ?? group.count }));
  if (groups.every(({ count }, index) => count === job.groups[index]?.count)) return { job, source };
  const hasReplicas = source?.format === 'kubernetes' && !isSystem(job.type);
  return {
    job: { ...job, groups },
    source: hasReplicas ? editManifest(source, [[['spec', 'replicas'], groups[0]?.count]]) : undefined,
  };
}

export function countsOf(job: Job): Map<string, number> {
  return new Map(job.groups.map(({ name, count }) => [name, count]));
}
