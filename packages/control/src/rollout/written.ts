import { editManifest } from '@roost/jobspec/edit/manifest';
import { updateSettingsOf } from '@roost/jobspec/edit/update-settings';
import { isSystem, type Job } from '@roost/shared/job';
import { isSameData } from '@roost/shared/same-data';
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

/** An earlier revision with the current update settings and history limit, which belong to no revision. */
export function withSettingsOf(current: Written, earlier: Written): Written {
  const isManifest = earlier.source?.format === 'kubernetes';
  // A manifest cannot say all that a job file can, such as canaries.
  if (isManifest && current.source?.format !== 'kubernetes') return earlier;
  const groups = earlier.job.groups.map((group) => {
    const { update, migrate } = current.job.groups.find(({ name }) => name === group.name) ?? group;
    return { ...group, update, migrate };
  });
  const job = { ...earlier.job, groups, revisionHistoryLimit: current.job.revisionHistoryLimit };
  if (isSameData(job, earlier.job)) return earlier;
  return { job, source: isManifest ? editManifest(earlier.source, updateSettingsOf(job)) : undefined };
}
