import path from 'node:path';
import type { DockerConfig } from '@roost/shared/driver-config';
import type Docker from 'dockerode';
import type { Launch } from '../driver.ts';
import type { ContainerSpec } from './container-spec.ts';
import { listContainers } from './containers.ts';
import type { Engine } from './engine.ts';
import { composeLabels, indexOf, isComposeTwin, nodeLabel, seatLabel } from './labels.ts';

/**
 * Gives a new container the anonymous volumes of the one that it replaces: the newest in its seat, or the one that
 * Compose ran for the same service. They are not in the hash, since the predecessor goes and the container stays.
 */
export async function withInheritedVolumes(
  engine: Engine,
  launch: Launch<DockerConfig>,
  spec: ContainerSpec,
  signal: AbortSignal,
): Promise<ContainerSpec> {
  const { Labels, HostConfig = {} } = spec;
  if (!Labels[seatLabel]) return spec;
  const isPredecessor = ({ Labels: found }: Docker.ContainerInfo): boolean =>
    found?.[nodeLabel]
      ? found[nodeLabel] === Labels[nodeLabel] && found[seatLabel] === Labels[seatLabel]
      : isComposeTwin(found, launch) && found[composeLabels.number] === String(indexOf(launch) + 1);
  const listed = await listContainers(engine, [], signal);
  const [predecessor] = listed.filter(isPredecessor).sort((a, b) => b.Created - a.Created);
  const volumes = predecessor?.Mounts?.filter(({ Name }) => isAnonymous(Name)) ?? [];
  if (volumes.length === 0) return spec;

  const { Mounts = [], Binds = [] } = HostConfig;
  const image = await engine.find<Docker.ImageInspectInfo>({ path: `/images/${spec.Image}/json` }, signal);
  const volumeAt = (target: string): string | undefined =>
    volumes.find(({ Destination }) => clean(Destination) === clean(target))?.Name;
  const taken = [...Mounts.map(({ Target }) => Target), ...Binds.map((bind) => bind.split(':')[1] ?? '')].map(clean);
  // An image that has been pruned cannot say which it declares, and keeping too many loses nothing.
  const declared = image ? Object.keys(image.Config?.Volumes ?? {}) : volumes.map(({ Destination }) => Destination);
  const ofImage = [...new Set(declared.map(clean))]
    .filter((Target) => !taken.includes(Target) && volumeAt(Target))
    .map((Target) => ({ Type: 'volume' as const, Source: '', Target }));
  const inherited = [...Mounts, ...ofImage].map((mount) =>
    mount.Type === 'volume' && !mount.Source ? { ...mount, Source: volumeAt(mount.Target) ?? '' } : mount,
  );
  return { ...spec, HostConfig: { ...HostConfig, Mounts: inherited } };
}

/** The engine names such a volume with 64 random hex digits. */
export function isAnonymous(name: string | undefined): boolean {
  return /^[\da-f]{64}$/.test(name ?? '');
}

function clean(target: string): string {
  return path.posix.resolve('/', target);
}
