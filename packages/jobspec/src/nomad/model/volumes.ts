import type { DriverConfig } from '@roost/shared/driver-config';
import { didYouMean } from '@roost/shared/suggest';
import type { GroupVolume, VolumeMount } from '@roost/shared/task-files';
import { sortedByKey } from '@roost/shared/text-order';
import { nonEmpty, withoutUndefined } from '../../optional.ts';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { checkName } from './names.ts';
import { useHostVolume, volumeRules } from './unused-fields.ts';

export interface Volumes {
  readonly volumes: GroupVolume[] | undefined;
  /** One of them asks that the allocation stay on its node. */
  readonly isSticky: boolean;
}

export function readVolumes(group: Block): Volumes {
  const read = sortedByKey(group.entries('Volumes')).map(([name, value]) =>
    readVolume(group.child(['Volumes', name], value ?? {}, `volume ${quote(name)}`), name),
  );
  return { volumes: nonEmpty(read.map(({ volume }) => volume)), isSticky: read.some(({ isSticky }) => isSticky) };
}

function readVolume(block: Block, name: string): { volume: GroupVolume; isSticky: boolean } {
  // The key is the name that counts.
  block.text('Name');
  const volume = withoutUndefined({
    name,
    source: block.text('Source') ?? '',
    isReadOnly: block.flag('ReadOnly') ?? false,
    isPerAllocation: block.flag('PerAlloc') || undefined,
  });
  checkName(block, 'Source', volume.source);
  const isSticky = block.flag('Sticky') ?? false;
  if (isSticky) block.notice('Sticky', 'sticky acts as a sticky ephemeral_disk: the allocation stays on its node.');
  if (block.oneOf('Type', ['host', 'csi']) === 'csi') block.unsupported('Type', 'CSI volumes', useHostVolume);
  else block.finish(volumeRules);
  return { volume, isSticky };
}

export function readVolumeMounts(
  task: Block,
  volumes: readonly GroupVolume[],
  config: DriverConfig | undefined,
): VolumeMount[] | undefined {
  const names = volumes.map(({ name }) => name);
  const mounts = nonEmpty(task.blocks('VolumeMounts').map((block) => readVolumeMount(block, names)));
  if (mounts && config?.driver === 'raw_exec') {
    task.notice(
      'VolumeMounts',
      "a plain process gets no mount, so the volume's own path replaces the destination in config, env and templates. Other files and programs must use that path, and read_only is not enforced.",
    );
  }
  return mounts;
}

function readVolumeMount(block: Block, names: readonly string[]): VolumeMount {
  const volume = block.requiredText('Volume');
  if (!names.includes(volume)) {
    const hint = didYouMean(volume, names) ?? `Add volume ${quote(volume)} to the group.`;
    block.invalid('Volume', `names ${quote(volume)}, but the group has no such volume.`, hint);
  }
  const propagation = block.oneOf('PropagationMode', ['private', 'host-to-task', 'bidirectional']);
  const mount = {
    volume,
    target: block.requiredText('Destination', 'Say where to mount it.'),
    isReadOnly: block.flag('ReadOnly') ?? false,
    propagation: propagation === 'private' ? undefined : propagation,
    selinuxLabel: block.oneOf('SELinuxLabel', ['z', 'Z']),
  };
  block.finish();
  return withoutUndefined(mount);
}
