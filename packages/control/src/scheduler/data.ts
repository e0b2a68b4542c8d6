import type { Group, Job, Task } from '@roost/shared/job';
import type { NodeVolume } from '@roost/shared/volume';
import type { Blueprint } from '../rollout/allocations.ts';
import type { Allocation, Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { hasVolumePerAllocation } from './host-offers.ts';

/** What it writes stays on its node, and so must it. */
export function keepsData(group: Group): boolean {
  return group.hasStickyDisk === true || hasVolumePerAllocation(group) || group.tasks.some(writesNamedVolume);
}

/** Two of its versions must never run on one node at once. */
export function hasExclusiveVolume(group: Group): boolean {
  return !group.update.sharesVolumes && group.tasks.some(writesNamedVolume);
}

/** An old allocation must have exited before its replacement starts, canary or not. */
export function replacesInTurn(group: Group): boolean {
  return group.hasStickyDisk === true || hasExclusiveVolume(group) || containerNamesOf(group) !== undefined;
}

/** Names that only one allocation on a node can have. One with a runtime name in it may differ for each. */
export function containerNamesOf({ tasks }: Group): string[] | undefined {
  let names: string[] | undefined;
  for (const { config } of tasks) {
    const name = config.driver === 'docker' ? config.containerName : undefined;
    if (name !== undefined && !name.includes('${')) names = [...(names ?? []), name];
  }
  return names;
}

/** A group that was renamed keeps its data, so the allocations under its old name count as its own. */
export function belongsTo(state: State, allocation: Allocation, { version, group }: Blueprint): boolean {
  if (allocation.jobKey !== version.jobKey) return false;
  if (allocation.group === group.name) return true;
  if (!allocation.hasData || version.job.groups.some(({ name }) => name === allocation.group)) return false;
  const former = state.version(allocation.jobKey, allocation.jobVersion)?.job.groups ?? [];
  const own = former.find(({ name }) => name === allocation.group);
  return own !== undefined && heirOf(own, former, version.job) === group;
}

/** The new group of the job that takes over from one that has left it, because it writes to the same volume. */
function heirOf(removed: Group, former: readonly Group[], job: Job): Group | undefined {
  const volumes = removed.tasks.flatMap(volumesWrittenBy);
  const added = job.groups.filter((group) => !former.some(({ name }) => name === group.name));
  return added.find((group) => group.tasks.flatMap(volumesWrittenBy).some((name) => volumes.includes(name)));
}

function writesNamedVolume(task: Task): boolean {
  return volumesWrittenBy(task).length > 0;
}

export function volumesWrittenBy(task: Task): string[] {
  return volumesMountedBy(task).flatMap(({ name, isReadOnly }) => (isReadOnly ? [] : [name]));
}

/** Named volumes and lasting folders, but no host paths. */
export function volumesMountedBy({ config }: Task): (NodeVolume & { readonly isReadOnly?: boolean })[] {
  if (config.driver !== 'docker') return [];
  const mounts = (config.mounts ?? []).flatMap(({ type, source, isReadOnly }) =>
    (type === 'volume' || type === 'folder') && source !== '' ? [{ name: source, kind: type, isReadOnly }] : [],
  );
  const volumes = (config.volumeDriver ? (config.volumes ?? []) : []).flatMap((volume) => {
    const [name = '', , options = ''] = volume.split(':');
    return name.includes('/') ? [] : [{ name, kind: 'volume' as const, isReadOnly: options.split(',').includes('ro') }];
  });
  return [...mounts, ...volumes];
}

export function hasVolume(node: Node | undefined, name: string): boolean {
  return node?.volumes?.some((volume) => volume.name === name) ?? false;
}
