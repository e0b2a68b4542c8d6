import type { DockerConfig } from '@roost/shared/driver-config';
import { sha256Of } from '@roost/shared/sha256';
import type Docker from 'dockerode';
import { signalNamed } from '../kill-signal.ts';
import { limitsOf } from './container-limits.ts';
import { bindsOf, mountsOf } from './container-mounts.ts';
import { heldNetworkOf, joinedNetworkOf, ownNetworkOf } from './container-network.ts';
import { powersOf } from './container-powers.ts';
import type { DockerLaunch } from './docker-launch.ts';
import { holderImageName, holderProgramName } from './holder-image.ts';
import { exactImageOf } from './images.ts';
import { type Host, holderLabelsOf, joinedLabel, type Labels, labelsOf, specLabel } from './labels.ts';

export type ContainerSpec = Docker.ContainerCreateOptions & { readonly Labels: Labels };

/**
 * The body of the engine's create request. The engine ties a container to the ids of its networks, so with others
 * in `networkIds`, as after one was removed and made again, it has another hash and is replaced.
 */
export function containerSpecOf(
  launch: DockerLaunch,
  host: Host & { readonly coreMhz: number },
  holderId: string | undefined,
  networkIds: readonly string[] = [],
): ContainerSpec {
  const { config } = launch;
  const command = [...(config.command ? [config.command] : []), ...(config.args ?? [])];
  const network = holderId ? joinedNetworkOf(launch, holderId) : ownNetworkOf(launch);
  const spec = {
    Image: exactImageOf(config, launch.fetched),
    Cmd: command.length > 0 ? command : undefined,
    Entrypoint: config.entrypoint?.length ? [...config.entrypoint] : undefined,
    Env: Object.entries(launch.env).map(([name, value]) => `${name}=${value}`),
    User: launch.user,
    WorkingDir: config.workDir,
    Tty: config.hasTty ?? false,
    OpenStdin: config.isInteractive,
    Healthcheck: healthcheckOf(config),
    StopSignal: launch.killSignal ? signalNamed(launch.killSignal) : undefined,
    StopTimeout: Math.ceil(launch.killTimeoutMs / 1000),
    ...network,
    HostConfig: {
      RestartPolicy: { Name: 'no' },
      ...network.HostConfig,
      Init: config.hasInit,
      Mounts: mountsOf(launch),
      Binds: bindsOf(launch),
      VolumeDriver: config.volumeDriver,
      LogConfig: logConfigOf(launch),
      ...powersOf(config, host.policy),
      ...limitsOf(launch, host.coreMhz),
    },
  };
  const labels = { ...labelsOf(launch, host), ...(holderId && { [joinedLabel]: 'true' }) };
  return { ...spec, Labels: { ...labels, [specLabel]: hashOf(networkIds.length > 0 ? [spec, networkIds] : spec) } };
}

/** The container that holds the network of this task's allocation. It has no rights, and no environment. */
export function holderSpecOf(launch: DockerLaunch, nodeId: string): ContainerSpec {
  const network = heldNetworkOf(launch);
  const spec = {
    Image: holderImageName,
    Entrypoint: [`/${holderProgramName}`],
    User: '65534:65534',
    ...network,
    HostConfig: {
      RestartPolicy: { Name: 'no' },
      ...network.HostConfig,
      CapDrop: ['ALL'],
      LogConfig: { Type: 'none', Config: {} },
    },
  };
  // What tasks ask for stays out of the hash. Each sees the others' wishes without their templates' variables, and
  // tasks that disagree would keep replacing each other's holder.
  const settled = [spec.Image, launch.sharedNetwork, launch.ports, launch.hostAddress, launch.dns, launch.hostname];
  return { ...spec, Labels: { ...holderLabelsOf(launch.allocationId, nodeId), [specLabel]: hashOf(settled) } };
}

/** The engine counts in nanoseconds, and takes what is absent from the image. */
function healthcheckOf({ disableHealthcheck, healthcheck }: DockerConfig): Docker.HealthConfig | undefined {
  if (disableHealthcheck) return { Test: ['NONE'] };
  if (!healthcheck) return undefined;
  const nanoseconds = (ms: number | undefined): number | undefined => ms && Math.round(ms * 1e6);
  return {
    Test: healthcheck.test && [...healthcheck.test],
    Interval: nanoseconds(healthcheck.intervalMs),
    Timeout: nanoseconds(healthcheck.timeoutMs),
    StartPeriod: nanoseconds(healthcheck.startPeriodMs),
    StartInterval: nanoseconds(healthcheck.startIntervalMs),
    Retries: healthcheck.retries,
  };
}

function hashOf(spec: object): string {
  return sha256Of(JSON.stringify(spec));
}

/** A json-file log has no bound unless it is given one, so the task's `logs` fill in what `logging` leaves out. */
function logConfigOf({ logs, config: { logging } }: DockerLaunch): Docker.HostConfig['LogConfig'] {
  if (!logging && !logs.isEnabled) return { Type: 'none', Config: {} };
  const Type = logging?.driver || 'json-file';
  const limits = { 'max-size': `${Math.max(1, logs.maxFileSizeMiB)}m`, 'max-file': String(Math.max(1, logs.maxFiles)) };
  return { Type, Config: { ...(Type === 'json-file' && limits), ...logging?.options } };
}
