import { ownValue } from '@roost/shared/data';
import type { Group, Job } from '@roost/shared/job';
import { canonicalJson } from '../state/canonical.ts';
import type { Allocation, JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';

/** Whether an allocation can move to a version in place, with its containers left as they are. */
export function canKeepContainers(state: State, allocation: Allocation, version: JobVersion): boolean {
  const own =
    allocation.jobVersion === version.version ? version : state.version(allocation.jobKey, allocation.jobVersion);
  return (
    own !== undefined &&
    haveSameContainers(own, version, allocation.group) &&
    agreesWith(version.digests, allocation.report.digests)
  );
}

export function haveSameContainers(a: Shaped, b: Shaped, groupName: string): boolean {
  if (a.pulledAtVersion !== b.pulledAtVersion) return false;
  const shape = shapesOf(a.job).get(groupName);
  return shape !== undefined && shape === shapesOf(b.job).get(groupName);
}

type Shaped = Pick<JobVersion, 'job' | 'pulledAtVersion'>;
type Digests = JobVersion['digests'];

/** No image that both name has two digests. */
export function agreesWith(pinned: Digests, used: Digests): boolean {
  for (const image in used) if ((ownValue(pinned, image) ?? used[image]) !== used[image]) return false;
  return true;
}

const shapes = new WeakMap<Job, ReadonlyMap<string, string>>();

function shapesOf(job: Job): ReadonlyMap<string, string> {
  let byGroup = shapes.get(job);
  if (!byGroup) {
    byGroup = new Map(job.groups.map((group) => [group.name, shapeOf(job, group)]));
    shapes.set(job, byGroup);
  }
  return byGroup;
}

/** Names what may change in place, so that a field added to the model is destructive until it is listed here. */
function shapeOf(job: Job, group: Group): string {
  const placement = { count: null, constraints: null, affinities: null, spreads: null };
  const policies = { update: null, restart: null, reschedule: null, migrate: null, disconnect: null };
  const ties = { anchors: null, startsAfter: null };
  const inPlace = { ...placement, ...ties, ...policies, services: null, shutdownDelayMs: null };
  const tasks = Object.fromEntries(group.tasks.map((task) => [task.name, { ...task, ...inPlace }]));
  return canonicalJson({ name: job.name, meta: job.meta, group: { ...group, ...inPlace, tasks } });
}
