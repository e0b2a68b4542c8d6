import { createHash } from 'node:crypto';
import path from 'node:path';
import type { DockerConfig } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import type Docker from 'dockerode';
import type { Launch } from '../driver.ts';
import { signalNamed } from '../kill-signal.ts';
import { exactImageOf } from './images.ts';
import { type Labels, labelsOf, specLabel } from './labels.ts';

export type ContainerSpec = Docker.ContainerCreateOptions & { readonly Labels: Labels };

export interface Host {
  readonly nodeId: string;
  readonly nodeName: string;
  readonly coreMhz: number;
}

type DockerLaunch = Launch<DockerConfig>;
const mebibyte = 1024 * 1024;

/** The body of the engine's create request. */
export function containerSpecOf(launch: DockerLaunch, host: Host): ContainerSpec {
  const { config } = launch;
  const command = [...(config.command ? [config.command] : []), ...(config.args ?? [])];
  const bindings = portBindingsOf(launch);
  const spec = {
    Image: exactImageOf(config, launch.fetched),
    Cmd: command.length > 0 ? command : undefined,
    Entrypoint: config.entrypoint?.length ? [...config.entrypoint] : undefined,
    Env: Object.entries(launch.env).map(([name, value]) => `${name}=${value}`),
    User: launch.user,
    WorkingDir: config.workDir,
    Hostname: config.hostname,
    Tty: false,
    ExposedPorts: Object.fromEntries(Object.keys(bindings).map((port) => [port, {}])),
    Healthcheck: config.disableHealthcheck ? { Test: ['NONE'] } : undefined,
    StopSignal: launch.killSignal ? signalNamed(launch.killSignal) : undefined,
    StopTimeout: Math.ceil(launch.killTimeoutMs / 1000),
    HostConfig: {
      RestartPolicy: { Name: 'no' },
      NetworkMode: config.networkMode,
      PortBindings: bindings,
      Privileged: config.privileged,
      Mounts: (['alloc', 'local', 'secrets'] as const).map((name) => ({
        Type: 'bind' as const,
        Source: launch.folders[name],
        Target: `/${name}`,
      })),
      Binds: config.volumes?.map((volume) => bindOf(volume, launch)),
      VolumeDriver: config.volumeDriver,
      LogConfig: logConfigOf(launch),
      ...memoryLimitsOf(launch),
      ...cpuLimitsOf(launch, host.coreMhz),
    },
  };
  const hash = createHash('sha256').update(JSON.stringify(spec)).digest('hex');
  return { ...spec, Labels: { ...labelsOf(launch, host.nodeId, host.nodeName), [specLabel]: hash } };
}

type PortBindings = Record<string, { HostIp: string; HostPort: string }[]>;

function portBindingsOf({ config, ports, hostAddress }: DockerLaunch): PortBindings {
  const bindings: PortBindings = {};
  const hasOwnNetwork = !/^(host$|none$|container:)/.test(config.networkMode ?? '');
  for (const label of new Set(config.ports)) {
    const port = ports.find((candidate) => candidate.label === label);
    if (!port)
      throw new RoostError('invalid', `The port "${label}" is not in the group's network block. Add it there.`);
    for (const protocol of hasOwnNetwork ? ['tcp', 'udp'] : []) {
      const inside = `${port.to || port.hostPort}/${protocol}`;
      bindings[inside] = [...(bindings[inside] ?? []), { HostIp: hostAddress, HostPort: String(port.hostPort) }];
    }
  }
  return bindings;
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
  if (!config.cpuHardLimit) return { CpuShares };
  const CpuPeriod = config.cpuCfsPeriodUs || 100_000;
  return { CpuShares, CpuPeriod, CpuQuota: Math.max(1000, Math.round((resources.cpuMhz / coreMhz) * CpuPeriod)) };
}
