import { RoostError } from '@roost/shared/errors';
import type Docker from 'dockerode';
import type { DockerLaunch } from './docker-launch.ts';

const mebibyte = 1024 * 1024;
const smallestLimitMiB = 6;

export function limitsOf(launch: DockerLaunch, coreMhz: number): Docker.HostConfig {
  const { config } = launch;
  return {
    ...memoryLimitsOf(launch),
    ...cpuLimitsOf(launch, coreMhz),
    CpusetCpus: config.cpusetCpus,
    PidsLimit: config.pidsLimit,
    ShmSize: config.shmSizeBytes,
    OomScoreAdj: config.oomScoreAdjust,
    StorageOpt: config.storageOptions,
    Ulimits: config.ulimits && Object.entries(config.ulimits).map(([name, value]) => ulimitOf(name, value)),
  };
}

function ulimitOf(name: string, value: string): Docker.Ulimit {
  const [, soft, hard = soft] = /^(-1|\d+)(?::(-1|\d+))?$/.exec(value) ?? [];
  if (soft) return { Name: name, Soft: Number(soft), Hard: Number(hard) };
  throw new RoostError(
    'invalid',
    `The ulimit ${name} is "${value}". Write a number or soft:hard, with -1 for no limit.`,
  );
}

function memoryLimitsOf({ config, resources }: DockerLaunch): Docker.HostConfig {
  if (config.hasNoMemoryLimit) return {};
  if (resources.memoryMaxMiB === 0 && !config.memoryHardLimitMiB) {
    return { MemoryReservation: Math.max(smallestLimitMiB, resources.memoryMiB) * mebibyte };
  }
  const limitMiB = Math.max(config.memoryHardLimitMiB ?? 0, resources.memoryMaxMiB ?? 0, resources.memoryMiB);
  if (limitMiB < smallestLimitMiB) {
    throw new RoostError('invalid', `Docker needs a memory limit of ${smallestLimitMiB} MiB or more, not ${limitMiB}.`);
  }
  return {
    Memory: limitMiB * mebibyte,
    // This counts memory and swap together, so there is no swap.
    MemorySwap: limitMiB * mebibyte,
    MemoryReservation:
      limitMiB > resources.memoryMiB ? Math.max(smallestLimitMiB, resources.memoryMiB) * mebibyte : undefined,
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
