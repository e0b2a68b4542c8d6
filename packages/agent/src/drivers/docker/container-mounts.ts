import path from 'node:path';
import type { DockerConfig, Mount } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import type Docker from 'dockerode';
import type { Launch } from '../driver.ts';

type DockerLaunch = Launch<DockerConfig>;
type HostMount = NonNullable<Launch['hostMounts']>[number];

const propagations = { 'host-to-task': 'rslave', bidirectional: 'rshared', private: 'rprivate' } as const;

/** The task's three folders, unless it mounts something else in their place, and its other mounts but for the binds. */
export function mountsOf({ config, folders, hostMounts = [] }: DockerLaunch): Docker.MountSettings[] {
  const own = config.mounts ?? [];
  const targets = [...own, ...hostMounts].map(({ target }) => target);
  const taken = [...targets, ...(config.volumes ?? []).map((volume) => volume.split(':')[1] ?? '')];
  const standard = (['alloc', 'local', 'secrets'] as const)
    .map((name) => ({ Type: 'bind' as const, Source: folders[name], Target: `/${name}` }))
    .filter(({ Target }) => !taken.some((target) => path.resolve('/', target) === Target));
  return [
    ...standard,
    ...own.filter(({ type }) => type !== 'bind').map(mountOf),
    ...hostMounts.filter(({ selinuxLabel }) => !selinuxLabel).map(hostMountOf),
  ];
}

/**
 * Bind mounts go as `Binds`, for which the engine makes a missing folder. Under `Mounts` it refuses them, which is
 * right for a host volume, whose disk may be missing. But only `Binds` can carry an SELinux label.
 */
export function bindsOf(launch: DockerLaunch): string[] | undefined {
  const { config, folders, hostMounts = [] } = launch;
  const binds = [
    ...(config.volumes ?? []).map((volume) => bindOfVolume(volume, launch)),
    ...(config.mounts ?? [])
      .filter(({ type }) => type === 'bind')
      .map((mount) => bindOf({ ...mount, source: path.resolve(folders.task, mount.source) }, [mount.propagation])),
    ...hostMounts
      .filter(({ selinuxLabel }) => selinuxLabel)
      .map((mount) => bindOf(mount, [propagations[mount.propagation ?? 'private'], mount.selinuxLabel])),
  ];
  return binds.length > 0 ? binds : undefined;
}

function mountOf(mount: Mount): Docker.MountSettings {
  const { type, source, target, isReadOnly, driver, labels, noCopy, sizeBytes, mode } = mount;
  const common = { Type: type, Source: type === 'tmpfs' ? '' : source, Target: target, ReadOnly: isReadOnly };
  if (type === 'tmpfs') {
    return sizeBytes || mode ? { ...common, TmpfsOptions: { SizeBytes: sizeBytes ?? 0, Mode: mode ?? 0 } } : common;
  }
  if (!driver && !labels && !noCopy) return common;
  const DriverConfig = { Name: driver?.name ?? '', Options: driver?.options ?? {} };
  return { ...common, VolumeOptions: { NoCopy: noCopy ?? false, Labels: labels ?? {}, DriverConfig } };
}

function hostMountOf({ source, target, isReadOnly, propagation }: HostMount): Docker.MountSettings {
  // With no propagation named, the engine picks one that works for a folder which holds its own, such as "/".
  const BindOptions = propagation && { Propagation: propagations[propagation] };
  return { Type: 'bind', Source: source, Target: path.resolve('/', target), ReadOnly: isReadOnly, BindOptions };
}

function bindOf(
  { source, target, isReadOnly }: Pick<Mount, 'source' | 'target' | 'isReadOnly'>,
  options: readonly (string | undefined)[],
): string {
  if (`${source}${target}`.includes(':')) {
    throw new RoostError('invalid', `Cannot mount "${source}" at "${target}": a path has a colon in it. Rename it.`);
  }
  return `${source}:${target}:${[isReadOnly ? 'ro' : 'rw', ...options].filter(Boolean).join()}`;
}

function bindOfVolume(volume: string, { config, folders }: DockerLaunch): string {
  const [source, target, ...options] = volume.split(':');
  if (!source || !target?.startsWith('/') || options.length > 1) {
    throw new RoostError('invalid', `The volume "${volume}" should be source:/target or source:/target:options.`);
  }
  const isNamed = config.volumeDriver && !source.includes('/');
  return [isNamed ? source : path.resolve(folders.task, source), target, ...options].join(':');
}
