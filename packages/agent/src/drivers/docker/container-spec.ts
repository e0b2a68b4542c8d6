import { createHash } from 'node:crypto';
import path from 'node:path';
import type { AssignedPort } from '@roost/shared/allocation';
import type { DockerConfig, Mount } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import type Docker from 'dockerode';
import type { Launch } from '../driver.ts';
import { signalNamed } from '../kill-signal.ts';
import { holderImage, holderProgramName } from './holder-image.ts';
import { exactImageOf } from './images.ts';
import { holderLabelsOf, joinedLabel, type Labels, labelsOf, specLabel } from './labels.ts';

export type ContainerSpec = Docker.ContainerCreateOptions & { readonly Labels: Labels };

export interface Host {
  readonly nodeId: string;
  readonly nodeName: string;
  readonly coreMhz: number;
}

type DockerLaunch = Launch<DockerConfig>;
const mebibyte = 1024 * 1024;

/** The body of the engine's create request. A task that joins a holder gets its host name and ports from that. */
export function containerSpecOf(launch: DockerLaunch, host: Host, holderId: string | undefined): ContainerSpec {
  const { config } = launch;
  const command = [...(config.command ? [config.command] : []), ...(config.args ?? [])];
  const bindings = holderId ? {} : portBindingsOf(ownPortsOf(launch), launch.hostAddress);
  const spec = {
    Image: exactImageOf(config, launch.fetched),
    Cmd: command.length > 0 ? command : undefined,
    Entrypoint: config.entrypoint?.length ? [...config.entrypoint] : undefined,
    Env: Object.entries(launch.env).map(([name, value]) => `${name}=${value}`),
    User: launch.user,
    WorkingDir: config.workDir,
    Hostname: holderId ? undefined : config.hostname,
    Tty: false,
    ExposedPorts: exposedPortsOf(bindings),
    Healthcheck: config.disableHealthcheck ? { Test: ['NONE'] } : undefined,
    StopSignal: launch.killSignal ? signalNamed(launch.killSignal) : undefined,
    StopTimeout: Math.ceil(launch.killTimeoutMs / 1000),
    HostConfig: {
      RestartPolicy: { Name: 'no' },
      NetworkMode: holderId ? `container:${holderId}` : config.networkMode,
      PortBindings: bindings,
      Privileged: config.privileged,
      Mounts: mountsOf(launch),
      Binds: bindsOf(launch),
      VolumeDriver: config.volumeDriver,
      LogConfig: logConfigOf(launch),
      ...memoryLimitsOf(launch),
      ...cpuLimitsOf(launch, host.coreMhz),
    },
  };
  const labels = { ...labelsOf(launch, host.nodeId, host.nodeName), ...(holderId && { [joinedLabel]: 'true' }) };
  return { ...spec, Labels: { ...labels, [specLabel]: hashOf(spec) } };
}

/** The container that holds the network of this task's allocation. It has no rights, and learns nothing of the job. */
export function holderSpecOf(launch: DockerLaunch, nodeId: string): ContainerSpec {
  const { allocationId, sharedNetwork, config, owner } = launch;
  const bindings = portBindingsOf(sharedNetwork === 'none' ? [] : launch.ports, launch.hostAddress);
  const spec = {
    Image: `${holderImage.repo}:${holderImage.tag}`,
    Entrypoint: [`/${holderProgramName}`],
    User: '65534:65534',
    ExposedPorts: exposedPortsOf(bindings),
    HostConfig: {
      RestartPolicy: { Name: 'no' },
      NetworkMode: sharedNetwork,
      PortBindings: bindings,
      CapDrop: ['ALL'],
      LogConfig: { Type: 'none', Config: {} },
    },
  };
  const Hostname =
    config.hostname ?? `${owner.group.replace(/[^a-z\d]/gi, '-').slice(0, 54)}-${allocationId.slice(0, 8)}`;
  // The host name stays out of the hash, or tasks that disagree on it would keep replacing each other's holder.
  return { ...spec, Hostname, Labels: { ...holderLabelsOf(allocationId, nodeId), [specLabel]: hashOf(spec) } };
}

function hashOf(spec: object): string {
  return createHash('sha256').update(JSON.stringify(spec)).digest('hex');
}

type PortBindings = Record<string, { HostIp: string; HostPort: string }[]>;

function ownPortsOf({ config, ports }: DockerLaunch): AssignedPort[] {
  const named = [...new Set(config.ports)].map((label) => {
    const port = ports.find((candidate) => candidate.label === label);
    if (port) return port;
    throw new RoostError('invalid', `The port "${label}" is not in the group's network block. Add it there.`);
  });
  return /^(host$|none$|container:)/.test(config.networkMode ?? '') ? [] : named;
}

function portBindingsOf(ports: readonly AssignedPort[], hostAddress: string): PortBindings {
  const bindings: PortBindings = {};
  for (const port of ports) {
    for (const protocol of ['tcp', 'udp']) {
      const inside = `${port.to || port.hostPort}/${protocol}`;
      bindings[inside] = [...(bindings[inside] ?? []), { HostIp: hostAddress, HostPort: String(port.hostPort) }];
    }
  }
  return bindings;
}

function exposedPortsOf(bindings: PortBindings): ContainerSpec['ExposedPorts'] {
  return Object.fromEntries(Object.keys(bindings).map((port) => [port, {}]));
}

/** The task's three folders, unless it mounts something else in their place, and its own mounts but for the binds. */
function mountsOf({ config, folders }: DockerLaunch): Docker.MountSettings[] {
  const own = config.mounts ?? [];
  const standard = (['alloc', 'local', 'secrets'] as const)
    .map((name) => ({ Type: 'bind' as const, Source: folders[name], Target: `/${name}` }))
    .filter(({ Target }) => !own.some(({ target }) => path.resolve('/', target) === Target));
  const others = own
    .filter(({ type }) => type !== 'bind')
    .map(({ type, source, target, isReadOnly }) => ({
      Type: type,
      Source: type === 'tmpfs' ? '' : source,
      Target: target,
      ReadOnly: isReadOnly,
    }));
  return [...standard, ...others];
}

/** Bind mounts go as `Binds`, for which the engine makes a missing folder. Under `Mounts` it would refuse them. */
function bindsOf(launch: DockerLaunch): string[] | undefined {
  const { volumes = [], mounts = [] } = launch.config;
  const binds = [
    ...volumes.map((volume) => bindOf(volume, launch)),
    ...mounts.filter(({ type }) => type === 'bind').map((mount) => bindOfMount(mount, launch)),
  ];
  return binds.length > 0 ? binds : undefined;
}

function bindOfMount({ source, target, isReadOnly }: Mount, { folders }: DockerLaunch): string {
  if (`${source}${target}`.includes(':')) {
    throw new RoostError('invalid', `Cannot mount "${source}" at "${target}": a path has a colon in it. Rename it.`);
  }
  return `${path.resolve(folders.task, source)}:${target}:${isReadOnly ? 'ro' : 'rw'}`;
}

function bindOf(volume: string, { config, folders }: DockerLaunch): string {
  const [source, target, ...options] = volume.split(':');
  if (!source || !target?.startsWith('/') || options.length > 1) {
    throw new RoostError('invalid', `The volume "${volume}" should be source:/target or source:/target:options.`);
  }
  const isNamed = config.volumeDriver && !source.includes('/');
  return [isNamed ? source : path.resolve(folders.task, source), target, ...options].join(':');
}

function logConfigOf({ logs }: DockerLaunch): Docker.HostConfig['LogConfig'] {
  if (!logs.isEnabled) return { Type: 'none', Config: {} };
  const limits = { 'max-size': `${Math.max(1, logs.maxFileSizeMiB)}m`, 'max-file': String(Math.max(1, logs.maxFiles)) };
  return { Type: 'json-file', Config: limits };
}

const smallestLimitMiB = 6;

function memoryLimitsOf({ config, resources }: DockerLaunch): Docker.HostConfig {
  if (config.hasNoMemoryLimit) return {};
  const limitMiB = Math.max(config.memoryHardLimitMiB ?? 0, resources.memoryMiB);
  if (limitMiB < smallestLimitMiB) {
    throw new RoostError('invalid', `Docker needs a memory limit of ${smallestLimitMiB} MiB or more, not ${limitMiB}.`);
  }
  return {
    Memory: limitMiB * mebibyte,
    // This counts memory and swap together, so there is no swap.
    MemorySwap: limitMiB * mebibyte,
    MemoryReservation: limitMiB > resources.memoryMiB ? resources.memoryMiB * mebibyte : undefined,
  };
}

/** 500 MHz on cores of 2,000 MHz is a quarter of a core: 25,000 µs of every 100,000. The bounds are the kernel's. */
function cpuLimitsOf({ config, resources }: DockerLaunch, coreMhz: number): Docker.HostConfig {
  const CpuShares = Math.min(Math.max(2, resources.cpuMhz), 262_144);
  const share = config.cpuHardLimit ? resources.cpuMhz / coreMhz : 0;
  const cores = config.cpuLimitMillicores ? config.cpuLimitMillicores / 1000 : share;
  if (cores === 0) return { CpuShares };
  const CpuPeriod = config.cpuCfsPeriodUs || 100_000;
  return { CpuShares, CpuPeriod, CpuQuota: Math.max(1000, Math.round(cores * CpuPeriod)) };
}
