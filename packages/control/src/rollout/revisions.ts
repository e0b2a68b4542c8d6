import { createHash } from 'node:crypto';
import { defaultRevisionHistoryLimit } from '@roost/jobspec/edit/update-settings';
import type { Job, KeptField } from '@roost/shared/job';
import { canonicalJson } from '../state/canonical.ts';
import { isLive } from '../state/lifecycle.ts';
import type { JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';

type Content = Pick<JobVersion, 'job' | 'pulledAtVersion'>;

/**
 * A job's history, newest first, with each revision as its latest version. Content that came back is listed only
 * under its new number. Past the job's limit, only what still runs is listed.
 */
export function revisionsOf(state: State, jobKey: string): JobVersion[] {
  const versions = state.versionsOf(jobKey);
  const limit = versions[0]?.job.revisionHistoryLimit ?? defaultRevisionHistoryLimit;
  const latest = new Map<string, JobVersion>();
  for (const version of versions) if (!latest.has(contentOf(version))) latest.set(contentOf(version), version);
  if (latest.size <= limit + 1) return [...latest.values()];
  const running = runningVersions(state, jobKey);
  const inUse = new Set(versions.filter(({ version }) => running.has(version)).map(contentOf));
  return [...latest.values()].filter((version, position) => position <= limit || inUse.has(contentOf(version)));
}

export function runningVersions(state: State, jobKey: string): Set<number> {
  return new Set([...state.allocationsOf(jobKey)].filter(isLive).map(({ jobVersion }) => jobVersion));
}

/** A hash that is equal for versions that differ only in counts, update settings and the history limit. */
export function contentOf({ job, pulledAtVersion }: Content): string {
  const groups = job.groups.map((group) => ({ ...group, count: null, update: null, migrate: null }));
  const keptFields = job.keptFields.filter((field) => !isUpdateSetting(field));
  const content = { ...job, groups, keptFields, revisionHistoryLimit: null, pulledAtVersion };
  const known = hashes.get(job);
  if (known && known.pulledAtVersion === pulledAtVersion) return known.hash;
  const hash = createHash('sha256').update(canonicalJson(content)).digest('hex');
  hashes.set(job, { pulledAtVersion, hash });
  return hash;
}

const hashes = new WeakMap<Job, { readonly pulledAtVersion: number | undefined; readonly hash: string }>();

function isUpdateSetting({ path }: KeptField): boolean {
  return path[path[0] === 'TaskGroups' ? 2 : 0] === 'Update';
}
