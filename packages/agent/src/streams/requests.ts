import type { CpuInfo } from 'node:os';
import type { Clock } from '@roost/shared/clock';
import { RoostError } from '@roost/shared/errors';
import type { TaskUsage } from '@roost/shared/stream-answers';
import type { RequestOf } from '@roost/shared/stream-requests';
import type { DockerDriver } from '../drivers/docker/docker-driver.ts';
import { attachInside } from '../drivers/docker/terminal.ts';
import { sampleContainer } from '../drivers/docker/usage.ts';
import type { Launch } from '../drivers/driver.ts';
import { notRunning } from '../drivers/kill-signal.ts';
import type { RawExecDriver } from '../drivers/raw-exec/raw-exec-driver.ts';
import { attachBeside } from '../drivers/raw-exec/terminal.ts';
import { sampleSession } from '../drivers/raw-exec/usage.ts';
import type { UsageSample } from '../drivers/usage-sample.ts';
import type { ServeRequest } from '../link/streams.ts';
import type { NodeRunner } from '../runner/node-runner.ts';
import type { TaskRunner } from '../runner/task-runner.ts';
import type { VolumeParts } from '../volumes/requests.ts';
import { type ExecParts, serveExec } from './exec.ts';
import { listFiles, readFile, statFile } from './files.ts';
import { hostUsage } from './host-usage.ts';
import { Rates } from './rates.ts';

export interface RequestParts extends VolumeParts {
  readonly runner: NodeRunner;
  readonly drivers: { readonly docker: DockerDriver; readonly raw_exec: RawExecDriver };
  readonly dataDir: string;
  readonly clock: Clock;
}

/** Less than the server waits for an answer. */
const comebackWaitMs = 20_000;

/** What an operator may ask of this node while it is connected. */
export function requestServer(parts: RequestParts): ServeRequest {
  const { runner, clock } = parts;
  const [taskRates, hostRates] = [new Rates<UsageSample>(clock), new Rates<CpuInfo[]>(clock)];
  return async function* (request, input, signal): AsyncGenerator<Uint8Array> {
    switch (request.kind) {
      case 'exec':
        return yield* serveExec({ clock, attach: attacherOf(parts, request, signal) }, request, input, signal);
      case 'read-file':
        return yield* readFile(runner.folderOf(request.allocationId), request, clock, signal);
      case 'list-files':
        return yield json(await listFiles(runner.folderOf(request.allocationId), request.path));
      case 'stat-file':
        return yield json(await statFile(runner.folderOf(request.allocationId), request.path));
      case 'restart':
        return restart(runner, request, signal);
      case 'signal':
        return runner.signal(request.allocationId, request.task, request.signal, signal);
      case 'task-usage': {
        const usages = runner.tasks(request.allocationId).map((task) => usageOf(parts, taskRates, task, signal));
        return yield json((await Promise.all(usages)).flat());
      }
      case 'host-usage':
        return yield json(await hostUsage(hostRates, parts.dataDir, signal));
      default:
        return yield* (await import('../volumes/requests.ts')).serveVolumeRequest(parts, request, signal);
    }
  };
}

function json(answer: object): Buffer {
  return Buffer.from(JSON.stringify(answer));
}

function attacherOf(parts: RequestParts, request: RequestOf<'exec'>, signal: AbortSignal): ExecParts['attach'] {
  const { launch, seen, ref } = parts.runner.task(request.allocationId, request.task);
  if (!launch || seen?.state !== 'running') throw notRunning(ref);
  const { config } = launch;
  return async (options) =>
    config.driver === 'raw_exec'
      ? attachBeside({ ...launch, config }, options, signal)
      : attachInside(await parts.drivers.docker.containerOf(ref, signal), options, parts.clock, signal);
}

/** Answers once the tasks run again, so that a client who restarts allocations in turn does not stop them all. */
async function restart(runner: NodeRunner, request: RequestOf<'restart'>, signal: AbortSignal): Promise<void> {
  const startOf = ({ seen }: TaskRunner): number | undefined =>
    seen && 'startedAtMs' in seen ? seen.startedAtMs : undefined;
  const running = runner
    .tasks(request.allocationId)
    .filter(({ ref, seen }) => seen?.state === 'running' && ref.task === (request.task ?? ref.task))
    .map((task) => ({ task, startedAtMs: startOf(task) }));
  await runner.restart(request.allocationId, request.task, request.allTasks);
  const timeout = AbortSignal.timeout(comebackWaitMs);
  const patience = AbortSignal.any([signal, timeout]);
  try {
    for (const { task, startedAtMs } of running) {
      while (startOf(task) === startedAtMs && !task.record.isStopped) await task.nextLook(patience);
    }
  } catch (error) {
    // The order stands, however long the task takes to stop.
    if (!timeout.aborted) throw error;
  }
}

async function usageOf(
  { drivers }: RequestParts,
  rates: Rates<UsageSample>,
  { launch, seen }: TaskRunner,
  signal: AbortSignal,
): Promise<TaskUsage[]> {
  if (!launch || seen?.state !== 'running') return [];
  const key = JSON.stringify([launch.allocationId, launch.task, seen.startedAtMs]);
  try {
    const { before, after, percentOf } = await rates.measure(key, () => sample(drivers, launch, signal), signal);
    const userPercent = percentOf(before.userMs, after.userMs);
    const systemPercent = percentOf(before.systemMs, after.systemMs);
    return [
      { task: launch.task, userPercent, systemPercent, residentBytes: after.residentBytes, cgroup: after.cgroup },
    ];
  } catch (error) {
    // It has exited since.
    if (error instanceof RoostError) return [];
    throw error;
  }
}

async function sample(drivers: RequestParts['drivers'], launch: Launch, signal: AbortSignal): Promise<UsageSample> {
  if (launch.config.driver === 'raw_exec') return sampleSession(await drivers.raw_exec.pidOf(launch, signal));
  return sampleContainer(await drivers.docker.containerOf(launch, signal), signal);
}
