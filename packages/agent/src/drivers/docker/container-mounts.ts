import path from 'node:path';
import type { Mount } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import type Docker from 'dockerode';
import type { Launch } from '../driver.ts';
import type { DockerLaunch } from './docker-launch.ts';

type HostMount = NonNullable<Launch['hostMounts']>[number];

const propagations = { 'host-to-task': 'rslave', bidirectional: 'rshared', private: 'rprivate' } as const;

/** The task's three folders, unless it mounts something else in their place, and its other mounts but for the binds. */
export function mountsOf({ config, folders, hostMounts = [] }: DockerLaunch): Docker.MountSettings[] {
  const own = config.mounts ?? [];
  const targets = [...own, ...hostMounts].map(({ target }) => target);
  const taken = [...targets, ...(config.volumes ?? []).map((volume) => volume.split(':')[1] ?? '')];
  const standard = (['alloc', 'local', 'secrets'] as const)
    .filter(() => !config.isPlain)
    .map((name) => ({ Type: 'bind' as const, Source: folders[name], Target: `/${name}` }))
    .filter(({ Target }) => !taken.some((target) => path.resolve('/', target) === Target));
  return [
    ...standard,
    ...own.filter((mount) => !isMadeByEngine(mount)).map((mount) => mountOf(mount, folders.task)),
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
      .filter(isMadeByEngine)
      .map((mount) => bindOf({ ...mount, source: path.resolve(folders.task, mount.source) }, [mount.propagation])),
    ...hostMounts
      .filter(({ selinuxLabel }) => selinuxLabel)
      .map((mount) => bindOf(mount, [propagations[mount.propagation ?? 'private'], mount.selinuxLabel])),
  ];
  return binds.length > 0 ? binds : undefined;
}

function isMadeByEngine({ type, mustExist }: Mount): boolean {
  return type === 'bind' && !mustExist;
}

/** A lasting folder has become a bind by now. */
function mountOf(mount: Mount, taskFolder: string): Docker.MountSettings {
  const { type, source, target, isReadOnly, driver, labels, noCopy, sizeBytes, mode, subPath } = mount;
  if (type === 'bind' || type === 'folder') {
    const BindOptions = mount.propagation ? { Propagation: mount.propagation as Docker.MountPropagation } : undefined;
    return {
      Type: 'bind',
      Source: path.resolve(taskFolder, source),
      Target: target,
      ReadOnly: isReadOnly,
      BindOptions,
    };
  }
  const common = { Type: type, Source: type === 'tmpfs' ? '' : source, Target: target, ReadOnly: isReadOnly };
  if (type === 'tmpfs') {
    return sizeBytes || mode ? { ...common, TmpfsOptions: { SizeBytes: sizeBytes ?? 0, Mode: mode ?? 0 } } : common;
  }
  if (!driver && !labels && !noCopy && !subPath) return common;
  const DriverConfig = { Name: driver?.name ?? '', Options: driver?.options ?? {} };
  return {
    ...common,
    VolumeOptions: { NoCopy: noCopy ?? false, Labels: labels ?? {}, DriverConfig, Subpath: subPath },
  };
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
