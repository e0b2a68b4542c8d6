import { stat } from 'node:fs/promises';
import type { Clock } from '@roost/shared/clock';
import type { DriverFingerprint } from '../driver.ts';
import { unlessMissing } from '../missing-file.ts';
import type { Endpoint } from './endpoint.ts';
import { Engine, EngineRefusal, type EngineWatcher } from './engine.ts';
import { nodeLabel } from './labels.ts';

/** An unbroken spell of contact with an engine. */
export interface Session {
  readonly engine: Engine;
  readonly fingerprint: DriverFingerprint;
  readonly cores: number;
  /** 41 for API 1.41. */
  readonly apiMinor: number;
  /** As Go names it, such as `arm64`. */
  readonly architecture: string;
  /** When the engine itself last started, or 0 if that cannot be told. */
  readonly engineStartedAtMs: number;
  /** Asks for `engineStartedAtMs` again. */
  askEngineStart(signal: AbortSignal): Promise<number>;
  /** About this node's containers. */
  readonly events: AsyncIterable<Buffer>;
}

export interface SessionOptions {
  readonly nodeId: string;
  readonly clock: Clock;
  readonly watcher: EngineWatcher;
}

interface Version {
  readonly Version: string;
  readonly Arch: string;
  readonly ApiVersion?: string;
  readonly MinAPIVersion?: string;
}

interface Info {
  readonly NCPU?: number;
  readonly OSType?: string;
  readonly MemoryLimit?: boolean;
  readonly Runtimes?: Readonly<Record<string, unknown>> | null;
}

interface Network {
  readonly Created?: string;
  readonly IPAM?: { readonly Config?: readonly { readonly Gateway?: string }[] | null };
}

const probe = { isProbe: true, deadlineMs: 15_000 };
const newestKnownApi = '1.52';
/** Without this filter, each run of a HEALTHCHECK would wake the agent. */
const eventsOfInterest = ['start', 'die', 'destroy', 'health_status'];

export async function openSession(endpoint: Endpoint, options: SessionOptions, signal: AbortSignal): Promise<Session> {
  const { clock, nodeId, watcher } = options;
  const unversioned = new Engine(endpoint, undefined, clock, watcher);
  const version = await unversioned.call<Version>({ path: '/version', ...probe }, signal);
  if (!version.ApiVersion) throw new Error(`What listens at ${endpoint.name} is not a Docker engine.`);
  const apiMinor = agreeOnApi(version.ApiVersion, version.MinAPIVersion);
  const engine = new Engine(endpoint, `1.${apiMinor}`, clock, watcher);
  const filters = { type: ['container'], label: [`${nodeLabel}=${nodeId}`], event: eventsOfInterest };
  const [events, info, bridge] = await Promise.all([
    engine.stream({ path: '/events', query: { filters }, ...probe }, signal),
    engine.call<Info>({ path: '/info', isProbe: true }, signal),
    findBridge(engine, signal),
  ]);
  const engineStartedAtMs = await engineStartOf(bridge, endpoint);
  const askEngineStart = async (until: AbortSignal): Promise<number> =>
    engineStartOf(await findBridge(engine, until), endpoint);
  const host = { cores: info.NCPU || 1, architecture: version.Arch, apiMinor };
  return { engine, events, engineStartedAtMs, askEngineStart, ...host, fingerprint: describe(version, info, bridge) };
}

function findBridge(engine: Engine, signal: AbortSignal): Promise<Network | undefined> {
  return engine.call<Network>({ path: '/networks/bridge', ...probe }, signal).catch((error: unknown) => {
    if (error instanceof EngineRefusal) return undefined;
    throw error;
  });
}

/** No API gives the engine's start, but it makes its default network anew whenever it starts with nothing running. */
async function engineStartOf(bridge: Network | undefined, endpoint: Endpoint): Promise<number> {
  return Date.parse(bridge?.Created ?? '') || socketMadeAtMs(endpoint);
}

function agreeOnApi(newest: string, oldest = '1.0'): number {
  const minor = (version: string): number => Number(version.split('.')[1]);
  return Math.max(minor(oldest), Math.min(minor(newest), minor(newestKnownApi)));
}

async function socketMadeAtMs({ options }: Endpoint): Promise<number> {
  return (options.socketPath && (await unlessMissing(stat(options.socketPath)))?.mtimeMs) || 0;
}

function describe(version: Version, info: Info, bridge: Network | undefined): DriverFingerprint {
  const bridgeIp = bridge?.IPAM?.Config?.[0]?.Gateway;
  const description =
    info.MemoryLimit === false
      ? 'Healthy, but memory limits have no effect: the memory cgroup is off. On a Raspberry Pi, add cgroup_enable=memory to cmdline.txt and reboot.'
      : 'Healthy';
  return {
    status: { isDetected: true, isHealthy: true, description },
    attributes: {
      'driver.docker': '1',
      'driver.docker.version': version.Version,
      'driver.docker.os_type': info.OSType ?? 'linux',
      'driver.docker.runtimes': Object.keys(info.Runtimes ?? {})
        .sort()
        .join(','),
      ...(bridgeIp && { 'driver.docker.bridge_ip': bridgeIp }),
    },
  };
}
