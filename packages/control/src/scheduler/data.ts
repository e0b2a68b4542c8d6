import type { Group, Task } from '@roost/shared/job';

/** What it writes stays on its node, and so must it. */
export function keepsData(group: Group): boolean {
  return group.hasStickyDisk === true || group.tasks.some(writesNamedVolume);
}

/** Two of its versions must never run on one node at once. */
export function hasExclusiveVolume(group: Group): boolean {
  return !group.update.sharesVolumes && group.tasks.some(writesNamedVolume);
}

/** An old allocation must have exited before its replacement starts, canary or not. */
export function replacesInTurn(group: Group): boolean {
  return group.hasStickyDisk === true || hasExclusiveVolume(group);
}

function writesNamedVolume({ config }: Task): boolean {
  if (config.driver !== 'docker') return false;
  if (config.mounts?.some(({ type, source, isReadOnly }) => type === 'volume' && source !== '' && !isReadOnly))
    return true;
  return (config.volumes ?? []).some((volume) => {
    const [source = '', , options = ''] = volume.split(':');
    return Boolean(config.volumeDriver) && !source.includes('/') && !options.split(',').includes('ro');
  });
}
