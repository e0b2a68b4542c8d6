import type Docker from 'dockerode';
import { isAnonymous } from './anonymous-volumes.ts';
import { everyAddress, publishedPortsOf } from './container-network.ts';
import { findContainer, listContainers } from './containers.ts';
import type { DockerLaunch } from './docker-launch.ts';
import type { Engine } from './engine.ts';
import { composeLabels, isComposeTwin, nodeLabel, ownTaskOf } from './labels.ts';

type Listed = Docker.ContainerInfo;

/** Whether starting beside another container could do harm. A clash of ports only fails, so it can be tried first. */
export function mayCollide(launch: DockerLaunch): boolean {
  const { containerName, isPlain } = launch.config;
  return Boolean(containerName || isPlain) || writableVolumesOf(launch).length > 0;
}

/** Says which container has something that the task needs, and what to do about it. */
export async function describeOccupant(
  engine: Engine,
  launch: DockerLaunch,
  nodeId: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const listed = await listContainers(engine, [], signal);
  const self = listed.find(({ Labels }) => {
    const task = ownTaskOf(Labels, nodeId);
    return task?.allocationId === launch.allocationId && task.task === launch.task;
  });
  if (self && isUp(self)) return undefined;
  const inherited = self?.Mounts?.flatMap(({ Name, RW }) => (Name && RW && isAnonymous(Name) ? [Name] : [])) ?? [];
  for (const other of listed.filter((each) => each !== self)) {
    if (other.Labels?.[nodeLabel] === nodeId) {
      const held = isUp(other) && (volumeHeldBy(other, inherited) ?? nameHeldBy(other, launch));
      if (held) return `${titleOf(other)} of another allocation ${held}. The task starts once that has stopped.`;
      continue;
    }
    const data = volumeHeldBy(other, [...writableVolumesOf(launch), ...inherited]) ?? serviceHeldBy(other, launch);
    const isWriter = data && (isUp(other) || (await comesBack(engine, other, signal)));
    const held = isWriter ? data : (nameHeldBy(other, launch) ?? portHeldBy(other, launch));
    if (held) return `${titleOf(other)} ${held}. ${remedyFor(other)}, and the task starts by itself.`;
  }
  return undefined;
}

export function isUp({ State }: Listed): boolean {
  return ['running', 'paused', 'restarting'].includes(State);
}

/** Such a container starts again with the engine, even after `docker stop`. */
async function comesBack(engine: Engine, { Id }: Listed, signal: AbortSignal): Promise<boolean> {
  return (await findContainer(engine, Id, signal))?.HostConfig.RestartPolicy?.Name === 'always';
}

function writableVolumesOf({ config: { mounts = [], volumes = [], volumeDriver } }: DockerLaunch): string[] {
  const short = volumes
    .map((volume) => volume.split(':'))
    .filter(([source, , options]) => volumeDriver && !source?.includes('/') && !options?.split(',').includes('ro'));
  const long = mounts.filter(({ type, isReadOnly }) => type === 'volume' && !isReadOnly);
  return [...long.map(({ source }) => source), ...short.map(([source = '']) => source)].filter(Boolean);
}

function volumeHeldBy({ Mounts }: Listed, volumes: readonly string[]): string | undefined {
  const mount = Mounts?.find(({ Name, RW }) => RW && Name && volumes.includes(Name));
  return mount && `writes to the volume "${mount.Name}"`;
}

/** It may keep its data in a host path, and would answer to the same name on the network. */
function serviceHeldBy({ Labels }: Listed, launch: DockerLaunch): string | undefined {
  return launch.config.isPlain && isComposeTwin(Labels, launch) ? 'runs the same service' : undefined;
}

function nameHeldBy({ Names }: Listed, { config: { containerName } }: DockerLaunch): string | undefined {
  return containerName && Names.includes(`/${containerName}`) ? 'has the name that the task asks for' : undefined;
}

function portHeldBy({ Ports }: Listed, launch: DockerLaunch): string | undefined {
  const wanted = publishedPortsOf(launch);
  const taken = Ports?.find(({ PublicPort, Type, IP }) =>
    wanted.some(
      ({ hostPort, protocol = Type, address = launch.hostAddress }) =>
        hostPort === PublicPort && protocol === Type && (address === IP || [address, IP].includes(everyAddress)),
    ),
  );
  return taken && `publishes port ${taken.PublicPort}/${taken.Type}`;
}

function remedyFor(other: Listed): string {
  const project = other.Labels?.[composeLabels.project];
  if (!project) return `Roost leaves it alone: stop it and run "docker rm ${nameOf(other)}"`;
  return `Run "docker compose down" (without -v) for the project "${project}"`;
}

function titleOf(container: Listed): string {
  return `the ${isUp(container) ? '' : 'stopped '}container "${nameOf(container)}"`;
}

/** A legacy link adds names such as /app/db. */
function nameOf({ Names, Id }: Listed): string {
  return Names.find((name) => name.lastIndexOf('/') === 0)?.slice(1) ?? Id.slice(0, 12);
}
