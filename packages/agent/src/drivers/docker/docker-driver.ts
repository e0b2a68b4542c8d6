import { cpus } from 'node:os';
import { backoffMs, sleep } from '@roost/shared/clock';
import type { DockerConfig } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import type Docker from 'dockerode';
import type {
  Driver,
  DriverFingerprint,
  DriverListener,
  Fetched,
  FetchOptions,
  Launch,
  LogOptions,
  Observation,
  TaskRef,
} from '../driver.ts';
import { taskKeyOf } from '../task-key.ts';
import { Connection, type ConnectionOptions } from './connection.ts';
import { containerLogs } from './container-logs.ts';
import { type ContainerSpec, containerSpecOf } from './container-spec.ts';
import { type Engine, isRefusal } from './engine.ts';
import { Images } from './images.ts';
import { nodeLabel, ownTaskOf, specLabel } from './labels.ts';
import { type Container, endedWithEngine, observe } from './observe.ts';
import type { Session } from './session.ts';
import { refuseEscapingVolumes } from './volume-links.ts';

export interface DockerOptions extends ConnectionOptions {
  readonly nodeName: string;
  /** Docker's config.json. By default that of the agent's user. */
  readonly authFile?: string;
  /** The CPU that the node offers, of which `cpu_hard_limit` grants a share. By default the cores' present speed. */
  readonly totalCpuMhz?: number;
}

/** A container that was seen to be ours. An id is never reused, so acting on it needs no second look. */
interface Known {
  readonly id: string;
  readonly specHash: string | undefined;
  readonly stopTimeoutMs: number;
  /** The start of the engine under which it was last seen to run. */
  ranUnderMs?: number;
  /** Kept, so that a later restart of the engine does not excuse a crash. */
  exit?: { readonly finishedAt: string; readonly wasInterrupted: boolean };
}

/** For requests that work on the disk, which may be an SD card. */
const slowDeadlineMs = 180_000;
/** How often to look again, about 25 s in all, while the engine is still making or removing a container. */
const conflictRetries = 30;
const fallbackCoreMhz = 1000;

/** Runs tasks as containers of a Docker or Podman engine. */
export class DockerDriver implements Driver<DockerConfig> {
  readonly #options: DockerOptions;
  readonly #connection: Connection;
  readonly #images: Images;
  /** By container name. */
  readonly #known = new Map<string, Known>();
  #coreMhz: number | undefined;

  constructor(options: DockerOptions) {
    this.#options = options;
    this.#connection = new Connection(options);
    this.#images = new Images(options.clock, options.authFile);
  }

  open(listener: DriverListener): Promise<void> {
    return this.#connection.open(listener);
  }

  async close(): Promise<void> {
    this.#connection.close();
  }

  fingerprint(): DriverFingerprint {
    return this.#connection.fingerprint;
  }

  async list(signal: AbortSignal): Promise<readonly TaskRef[]> {
    const { nodeId } = this.#options;
    const { engine } = await this.#connection.session();
    const query = { all: true, filters: { label: [`${nodeLabel}=${nodeId}`] } };
    const containers = await engine.call<Docker.ContainerInfo[]>({ path: '/containers/json', query }, signal);
    return containers.flatMap(({ Labels, Names }) => {
      const task = ownTaskOf(Labels, nodeId);
      // A container made from a `docker commit` of ours inherits the labels, but not the name.
      return task && Names.includes(`/${taskKeyOf(task)}`) ? [task] : [];
    });
  }

  async fetch(config: DockerConfig, options: FetchOptions, signal: AbortSignal): Promise<Fetched> {
    const { engine } = await this.#connection.session();
    return this.#images.fetch(engine, config, options, signal);
  }

  async create(launch: Launch<DockerConfig>, signal: AbortSignal): Promise<void> {
    await this.#ensure(await this.#connection.session(), launch, signal);
  }

  /** After `create`, this is one request. */
  async start(launch: Launch<DockerConfig>, signal: AbortSignal): Promise<void> {
    const session = await this.#connection.session();
    await refuseEscapingVolumes(launch);
    const startContainer = async (known: Known): Promise<void> => {
      await session.engine.call(
        { method: 'POST', path: `/containers/${known.id}/start`, deadlineMs: slowDeadlineMs },
        signal,
      );
      known.ranUnderMs = session.engineStartedAtMs;
    };
    const known = this.#known.get(taskKeyOf(launch));
    try {
      if (known && known.specHash === this.#specOf(launch, session).Labels[specLabel])
        return await startContainer(known);
    } catch (error) {
      if (!isRefusal(error, 404, 409)) throw error;
    }
    const ensured = await this.#ensure(session, launch, signal);
    await startContainer(ensured);
  }

  async inspect(task: TaskRef, signal: AbortSignal): Promise<Observation> {
    const { engine, engineStartedAtMs } = await this.#connection.session();
    const container = await this.#findOwn(engine, task, signal);
    if (!container) return { state: 'missing' };
    const known = this.#remember(task, container.Id, container.Config);
    const { Running, FinishedAt } = container.State;
    if (Running) known.ranUnderMs = engineStartedAtMs;
    else if (known.exit?.finishedAt !== FinishedAt) {
      const wasInterrupted = known.ranUnderMs !== engineStartedAtMs && endedWithEngine(container, engineStartedAtMs);
      known.exit = { finishedAt: FinishedAt, wasInterrupted };
    }
    return observe(container, known.exit?.wasInterrupted ?? false);
  }

  async stop(task: TaskRef, signal: AbortSignal): Promise<void> {
    const { engine } = await this.#connection.session();
    const known = await this.#recall(engine, task, signal);
    if (!known) return;
    const query = { t: known.stopTimeoutMs / 1000 };
    const deadlineMs = known.stopTimeoutMs + slowDeadlineMs;
    await engine.find({ method: 'POST', path: `/containers/${known.id}/stop`, query, deadlineMs }, signal);
  }

  async remove(task: TaskRef, signal: AbortSignal): Promise<void> {
    const { engine } = await this.#connection.session();
    // Looked up afresh: a create whose answer was lost may have made a container that we do not know of.
    const container = await this.#findOwn(engine, task, signal);
    if (container) await this.#delete(engine, container.Id, signal);
    this.#known.delete(taskKeyOf(task));
  }

  async *logs(task: TaskRef, options: LogOptions, signal: AbortSignal): AsyncIterable<Uint8Array> {
    const { engine } = await this.#connection.session();
    const container = await this.#findOwn(engine, task, signal);
    if (container) yield* containerLogs(engine, container, options, signal);
  }

  /** The container's name is the lock: the engine lets only one have it, whatever crashed and when. */
  async #ensure(session: Session, launch: Launch<DockerConfig>, signal: AbortSignal): Promise<Known> {
    const { engine } = session;
    const spec = this.#specOf(launch, session);
    for (let attempt = 0; ; attempt++) {
      try {
        return this.#remember(launch, await this.#make(engine, launch, spec, signal), spec);
      } catch (error) {
        if (!isRefusal(error, 409) || attempt === conflictRetries) throw error;
      }
      const holder = await findNamed(engine, launch, signal);
      if (!holder) await this.#pause(attempt, signal);
      else if (!this.#owns(holder, launch)) throw nameTaken(launch);
      else if (isUsable(holder, spec)) return this.#remember(launch, holder.Id, holder.Config);
      else await this.#delete(engine, holder.Id, signal);
    }
  }

  async #make(engine: Engine, launch: Launch<DockerConfig>, body: ContainerSpec, signal: AbortSignal): Promise<string> {
    const query = { name: taskKeyOf(launch) };
    const request = { method: 'POST', path: '/containers/create', query, body, deadlineMs: slowDeadlineMs } as const;
    let made = await engine.find<{ Id: string; Warnings?: string[] | null }>(request, signal);
    if (!made) {
      // The image was pruned since it was fetched. A container that still holds it needs no pull.
      const holder = await this.#findOwn(engine, launch, signal);
      if (holder && isUsable(holder, body)) return holder.Id;
      const options = { digest: launch.fetched.digest, resolvesTag: false, onProgress: (): void => {} };
      const { imageId } = await this.#images.fetch(engine, launch.config, options, signal);
      made = await engine.call<{ Id: string }>({ ...request, body: { ...body, Image: imageId } }, signal);
    }
    for (const warning of made.Warnings ?? []) this.#options.log.warn({ container: query.name }, warning);
    return made.Id;
  }

  /** `v` takes the container's anonymous volumes, and never a named one. */
  async #delete(engine: Engine, id: string, signal: AbortSignal): Promise<void> {
    const query = { force: true, v: true };
    for (let attempt = 0; ; attempt++) {
      try {
        await engine.find({ method: 'DELETE', path: `/containers/${id}`, query, deadlineMs: slowDeadlineMs }, signal);
        return;
      } catch (error) {
        if (!isRefusal(error, 409) || attempt === conflictRetries) throw error;
        await this.#pause(attempt, signal);
      }
    }
  }

  #pause(attempt: number, signal: AbortSignal): Promise<void> {
    return sleep(this.#options.clock, backoffMs(attempt, 25, 1000), signal);
  }

  #specOf(launch: Launch<DockerConfig>, { cores }: Session): ContainerSpec {
    const { nodeId, nodeName, totalCpuMhz } = this.#options;
    this.#coreMhz ??= totalCpuMhz ? totalCpuMhz / cores : Math.max(fallbackCoreMhz, ...cpus().map((cpu) => cpu.speed));
    return containerSpecOf(launch, { nodeId, nodeName, coreMhz: this.#coreMhz });
  }

  async #recall(engine: Engine, task: TaskRef, signal: AbortSignal): Promise<Known | undefined> {
    const known = this.#known.get(taskKeyOf(task));
    if (known) return known;
    const container = await this.#findOwn(engine, task, signal);
    return container && this.#remember(task, container.Id, container.Config);
  }

  #remember(task: TaskRef, id: string, config: Pick<ContainerSpec, 'Labels' | 'StopTimeout'>): Known {
    const earlier = this.#known.get(taskKeyOf(task));
    if (earlier?.id === id) return earlier;
    const known = { id, specHash: config.Labels[specLabel], stopTimeoutMs: (config.StopTimeout ?? 10) * 1000 };
    this.#known.set(taskKeyOf(task), known);
    return known;
  }

  async #findOwn(engine: Engine, task: TaskRef, signal: AbortSignal): Promise<Container | undefined> {
    const container = await findNamed(engine, task, signal);
    return container && this.#owns(container, task) ? container : undefined;
  }

  #owns(container: Container, task: TaskRef): boolean {
    const owner = ownTaskOf(container.Config.Labels, this.#options.nodeId);
    return owner?.allocationId === task.allocationId && owner.task === task.task;
  }
}

function findNamed(engine: Engine, task: TaskRef, signal: AbortSignal): Promise<Container | undefined> {
  return engine.find<Container>({ path: `/containers/${taskKeyOf(task)}/json` }, signal);
}

/** One that was made from other settings, such as the host's address before a reboot, is replaced unless it runs. */
function isUsable({ State, Config }: Container, spec: ContainerSpec): boolean {
  const isGoing = State.Status === 'removing' || State.Status === 'dead';
  return !isGoing && (State.Running || Config.Labels[specLabel] === spec.Labels[specLabel]);
}

function nameTaken(task: TaskRef): RoostError {
  return new RoostError(
    'conflict',
    `A container that is not this node's has the name ${taskKeyOf(task)}. Rename or remove it.`,
  );
}
