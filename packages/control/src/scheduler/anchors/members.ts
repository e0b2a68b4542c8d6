import { type Group, type Job, jobKeyOf, partsOfJobKey } from '@roost/shared/job';
import { type Applied, type Change, remove } from '../../state/changes.ts';
import { isOccupying } from '../../state/lifecycle.ts';
import type { Allocation, JobHead } from '../../state/records.ts';
import { scopedKeyOf } from '../../state/resource-records.ts';
import type { State } from '../../state/state.ts';
import type { AnchorRecord } from './records.ts';

export function isAnchored(group: Group | undefined): boolean {
  return Boolean(group?.anchors?.length);
}

export function anchorNamesOf(group: Group | undefined): string[] {
  return group?.anchors?.map(({ name }) => name) ?? [];
}

export function recordsOf(state: State, namespace: string, names: Iterable<string>): AnchorRecord[] {
  return [...names].flatMap((name) => state.table('anchors').get(scopedKeyOf(namespace, name)) ?? []);
}

/** The node of all of a group's anchors. Nothing while one has no node, or two have different ones. */
export function homeOf(state: State, namespace: string, group: Group): string | undefined {
  const names = anchorNamesOf(group);
  const records = recordsOf(state, namespace, names);
  const nodeId = records[0]?.nodeId;
  return records.length === names.length && records.every((each) => each.nodeId === nodeId) ? nodeId : undefined;
}

/** Stopped jobs too. */
export function jobsNaming(state: State, namespace: string, names: readonly string[]): JobHead[] {
  if (names.length === 0) return [];
  const prefix = jobKeyOf(namespace, '');
  return [...state.table('jobs').values()].filter(
    ({ key, version }) =>
      key.startsWith(prefix) && namesIn(state.version(key, version)?.job).some((name) => names.includes(name)),
  );
}

/** The jobs that share an anchor with what has changed, and must be looked at afresh. */
export function jobsAnchoredTo(state: State, { table, key, before, value }: Applied): string[] {
  let jobKey = key;
  let names: string[] = [];
  if (table === 'anchors') names = [partsOfJobKey(key).jobId];
  else if (table === 'jobs') names = [before, value].flatMap((head) => (head ? namesAt(state, key, head.version) : []));
  else if (table === 'allocations' && before && state.table('anchors').size > 0 && tieOf(before) !== tieOf(value)) {
    jobKey = before.jobKey;
    names = [...namesAt(state, jobKey, before.jobVersion), ...namesAt(state, jobKey, state.job(jobKey)?.version ?? 0)];
  }
  if (names.length === 0) return [];
  return jobsNaming(state, partsOfJobKey(jobKey).namespace, names).map((head) => head.key);
}

/** Forgets those of a job's anchors, past or present, that have no volumes and that no running job names. */
export function collectAnchors(state: State, jobKey: string): Change[] {
  if (state.table('anchors').size === 0) return [];
  const { namespace } = partsOfJobKey(jobKey);
  const names = new Set(state.versionsOf(jobKey).flatMap(({ job }) => namesIn(job)));
  return recordsOf(state, namespace, names)
    .filter(({ name, volumes }) => volumes.length === 0 && jobsNaming(state, namespace, [name]).every(isStopped))
    .map(({ name }) => remove('anchors', scopedKeyOf(namespace, name)));
}

function isStopped(head: JobHead): boolean {
  return head.isStopped;
}

function tieOf(allocation: Allocation | undefined): string | undefined {
  return allocation && `${allocation.intent} ${allocation.jobVersion} ${allocation.hasData} ${isOccupying(allocation)}`;
}

function namesAt(state: State, jobKey: string, version: number): readonly string[] {
  return namesIn(state.version(jobKey, version)?.job);
}

const namesByJob = new WeakMap<Job, readonly string[]>();

export function namesIn(job: Job | undefined): readonly string[] {
  if (!job) return [];
  let names = namesByJob.get(job);
  if (!names) {
    names = [...new Set(job.groups.flatMap(anchorNamesOf))];
    namesByJob.set(job, names);
  }
  return names;
}
