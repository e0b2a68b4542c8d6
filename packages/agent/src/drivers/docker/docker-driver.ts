import { cpus } from 'node:os';
import type { DockerConfig } from '@roost/shared/driver-config';
import { messageOf, RoostError } from '@roost/shared/errors';
import type Docker from 'dockerode';
import type {
  Driver,
  DriverFingerprint,
  DriverListener,
  ExecResult,
  Fetched,
  FetchOptions,
  Launch,
  LogOptions,
  Observation,
  TaskRef,
} from '../driver.ts';
import { notRunning, signalNamed } from '../kill-signal.ts';
import { taskKeyOf } from '../task-key.ts';
import { Connection, type ConnectionOptions } from './connection.ts';
import { containerLogs } from './container-logs.ts';
import { type ContainerSpec, containerSpecOf } from './container-spec.ts';
import { Containers, type EnsuredContainer, findContainer, startContainer, stopContainer } from './containers.ts';
import { type Engine, isRefusal } from './engine.ts';
import { Execs } from './execs.ts';
import { type CollectorOptions, ImageCollector } from './image-collector.ts';
import { Images } from './images.ts';
import { joinedLabel, nodeLabel, ownTaskOf, specLabel } from './labels.ts';
import { loadImage } from './local-image.ts';
import { type Container, endedWithEngine, observe } from './observe.ts';
import { type Publisher, publishersAmong } from './publishers.ts';
import { withReachableDns } from './resolver-reach.ts';
import type { Session } from './session.ts';
import { isCutOff, joinsSharedNetwork, SharedNetworks } from './shared-networks.ts';
import { refuseEscapingVolumes } from './volume-links.ts';

export interface DockerOptions extends ConnectionOptions, CollectorOptions {
  readonly nodeName: string;
  /** Docker's config.json. By default that of the agent's user. */
  readonly authFile?: string;
  /** The CPU that the node offers, of which `cpu_hard_limit` grants a share. By default the cores' present speed. */
  readonly totalCpuMhz?: number;
}

/** A container that was seen to be ours. An id is never reused, so acting on it needs no second look. */
interface Known {
  readonly task: TaskRef;
  readonly id: string;
  readonly specHash: string | undefined;
  readonly stopTimeoutMs: number;
  /** The start of the engine under which it was last seen to run. */
  ranUnderMs?: number;
  /** The start of a run that was stopped because it had lost its shared network. */
  cutOffRun?: string;
  /** Kept, so that a later restart of the engine does not excuse a crash. */
  exit?: { readonly finishedAt: string; readonly wasInterrupted: boolean };
}

/** A task that has lost its network serves nobody, so it gets little time to stop. */
const cutOffStopTimeoutMs = 3000;
const fallbackCoreMhz = 1000;

/** Runs tasks as containers of a Docker or Podman engine. */
export class DockerDriver implements Driver<DockerConfig> {
  readonly #options: DockerOptions;
  readonly #connection: Connection;
  readonly #collector: ImageCollector;
  readonly #images: Images;
  readonly #containers: Containers;
  readonly #networks: SharedNetworks;
  readonly #execs: Execs;
  /** By container name. */
  readonly #known = new Map<string, Known>();
  #coreMhz: number | undefined;

  constructor(options: DockerOptions) {
    this.#options = options;
    this.#connection = new Connection(options);
    this.#collector = new ImageCollector(options, async () => (await this.#connection.session()).engine);
    this.#images = new Images(options.clock, options.authFile, this.#collector);
    this.#containers = new Containers(options.clock, options.log);
    this.#networks = new SharedNetworks(options.nodeId, this.#containers);
    this.#execs = new Execs(options.clock);
  }

  async open(listener: DriverListener): Promise<void> {
    await this.#collector.open();
    await this.#connection.open({
      onTaskChange: (task) => listener.onTaskChange(task),
      onFingerprintChange: () => listener.onFingerprintChange(),
      onHolderChange: (allocationId) => {
        for (const { task } of this.#known.values())
          if (task.allocationId === allocationId) listener.onTaskChange(task);
      },
    });
  }

  async close(): Promise<void> {
    this.#connection.close();
    await this.#collector.close();
  }

  fingerprint(): DriverFingerprint {
    return this.#connection.fingerprint;
  }

  async list(signal: AbortSignal): Promise<readonly TaskRef[]> {
    const { nodeId } = this.#options;
    const { engine } = await this.#connection.session();
    const containers = await this.#listOwn(engine, signal);
    await this.#networks.sweep(engine, containers, signal).catch((error: unknown) => {
      this.#options.log.warn(`Cannot remove a network that no task uses: ${messageOf(error)}`);
    });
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

  async create(given: Launch<DockerConfig>, signal: AbortSignal): Promise<void> {
    const session = await this.#connection.session();
    const launch = await withReachableDns(session.engine, given, signal);
    const holderId = joinsSharedNetwork(launch) ? await this.#networks.create(session, launch, signal) : undefined;
    await this.#ensure(session, launch, this.#specOf(launch, session, holderId), signal);
  }

  /** After `create`, this is one request for a task with a network of its own. */
  async start(given: Launch<DockerConfig>, signal: AbortSignal): Promise<void> {
    const session = await this.#connection.session();
    const launch = await withReachableDns(session.engine, given, signal);
    await refuseEscapingVolumes(launch);
    const holderId = joinsSharedNetwork(launch) ? await this.#networks.start(session, launch, signal) : undefined;
    const spec = this.#specOf(launch, session, holderId);
    const startKnown = async (known: Known): Promise<void> => {
      await startContainer(session.engine, known.id, signal);
      known.ranUnderMs = session.engineStartedAtMs;
    };
    const known = this.#known.get(taskKeyOf(launch));
    try {
      if (known && known.specHash === spec.Labels[specLabel]) return await startKnown(known);
    } catch (error) {
      if (!isRefusal(error, 404, 409)) throw error;
    }
    await startKnown(await this.#ensure(session, launch, spec, signal));
  }

  /** A task that has lost its shared network is stopped and shown as interrupted, since only a new start mends that. */
  async inspect(task: TaskRef, signal: AbortSignal): Promise<Observation> {
    const { engine, engineStartedAtMs } = await this.#connection.session();
    const container = await this.#findOwn(engine, task, signal);
    if (!container) return { state: 'missing' };
    const known = this.#remember(task, container);
    const { Running, StartedAt, FinishedAt } = container.State;
    if (Running) known.ranUnderMs = engineStartedAtMs;
    else if (known.exit?.finishedAt !== FinishedAt) {
      const lostEngine = known.ranUnderMs !== engineStartedAtMs && endedWithEngine(container, engineStartedAtMs);
      known.exit = { finishedAt: FinishedAt, wasInterrupted: lostEngine || known.cutOffRun === StartedAt };
    }
    if (!Running || !container.Config.Labels[joinedLabel])
      return observe(container, known.exit?.wasInterrupted ?? false);

    const holder = await this.#networks.find(engine, task.allocationId, signal);
    if (!isCutOff(container, holder)) return observe(container, false, holder);
    this.#options.log.warn(
      known.task,
      'The container that held its network has stopped, so the task must start again.',
    );
    known.cutOffRun = StartedAt;
    await stopContainer(engine, known.id, Math.min(known.stopTimeoutMs, cutOffStopTimeoutMs), signal);
    return this.inspect(task, signal);
  }

  async stop(task: TaskRef, signal: AbortSignal): Promise<void> {
    const { engine } = await this.#connection.session();
    const known = await this.#recall(engine, task, signal);
    if (known) await stopContainer(engine, known.id, known.stopTimeoutMs, signal);
  }

  async remove(task: TaskRef, signal: AbortSignal): Promise<void> {
    const { engine } = await this.#connection.session();
    // Looked up afresh: a create whose answer was lost may have made a container that we do not know of.
    const container = await this.#findOwn(engine, task, signal);
    if (container) await this.#containers.delete(engine, container.Id, signal);
    this.#forget(task);
  }

  async exec(launch: Launch<DockerConfig>, command: readonly string[], signal: AbortSignal): Promise<ExecResult> {
    const { engine, id } = await this.containerOf(launch, signal);
    return this.#execs.run(engine, id, command, signal);
  }

  async signal(task: TaskRef, name: string, signal: AbortSignal): Promise<void> {
    const query = { signal: signalNamed(name, 'name') };
    const { engine, id } = await this.containerOf(task, signal);
    await engine.call({ method: 'POST', path: `/containers/${id}/kill`, query }, signal).catch((error: unknown) => {
      throw isRefusal(error, 404, 409) ? notRunning(task) : error;
    });
  }

  /** For requests of a caller's own, such as an interactive exec or statistics. */
  async containerOf(task: TaskRef, signal: AbortSignal): Promise<{ readonly engine: Engine; readonly id: string }> {
    const { engine } = await this.#connection.session();
    const known = await this.#recall(engine, task, signal);
    if (!known) throw new RoostError('not-found', `The task "${task.task}" has no container.`);
    return { engine, id: known.id };
  }

  async releaseNetwork(allocationId: string, signal: AbortSignal): Promise<void> {
    const { engine } = await this.#connection.session();
    await this.#networks.release(engine, allocationId, signal);
  }

  async publishers(signal: AbortSignal): Promise<readonly Publisher[]> {
    const { engine } = await this.#connection.session();
    return publishersAmong(await this.#listOwn(engine, signal));
  }

  /** The file that stands for a running container's network on the engine's host. */
  async networkNamespaceOf(containerId: string, signal: AbortSignal): Promise<string | undefined> {
    const { engine } = await this.#connection.session();
    const container = await findContainer(engine, containerId, signal);
    return container?.State.Running ? container.NetworkSettings.SandboxKey : undefined;
  }

  async *logs(task: TaskRef, options: LogOptions, signal: AbortSignal): AsyncIterable<Uint8Array> {
    const { engine } = await this.#connection.session();
    const container = await this.#findOwn(engine, task, signal);
    if (container) yield* containerLogs(engine, container, options, signal);
  }

  async #ensure(
    { engine }: Session,
    launch: Launch<DockerConfig>,
    spec: ContainerSpec,
    signal: AbortSignal,
  ): Promise<Known> {
    const loadedId = launch.config.load && (await loadImage(engine, launch, signal));
    const restoreImage = async (): Promise<string | undefined> => {
      if (loadedId) return loadedId;
      const options = { digest: launch.fetched.digest, resolvesTag: false, onProgress: (): void => {} };
      return (await this.#images.fetch(engine, launch.config, options, signal)).imageId;
    };
    const wanted = { name: taskKeyOf(launch), spec, restoreImage };
    return this.#remember(launch, await this.#containers.ensure(engine, wanted, signal));
  }

  #specOf(launch: Launch<DockerConfig>, { cores }: Session, holderId: string | undefined): ContainerSpec {
    const { nodeId, nodeName, totalCpuMhz, policy = {} } = this.#options;
    this.#coreMhz ??= totalCpuMhz ? totalCpuMhz / cores : Math.max(fallbackCoreMhz, ...cpus().map((cpu) => cpu.speed));
    return containerSpecOf(launch, { nodeId, nodeName, policy, coreMhz: this.#coreMhz }, holderId);
  }

  async #recall(engine: Engine, task: TaskRef, signal: AbortSignal): Promise<Known | undefined> {
    const known = this.#known.get(taskKeyOf(task));
    if (known) return known;
    const container = await this.#findOwn(engine, task, signal);
    return container && this.#remember(task, container);
  }

  #remember({ allocationId, task: name }: TaskRef, { Id: id, Config }: EnsuredContainer): Known {
    const task = { allocationId, task: name };
    const earlier = this.#known.get(taskKeyOf(task));
    if (earlier?.id === id) return earlier;
    this.#forget(task);
    const known = { task, id, specHash: Config.Labels[specLabel], stopTimeoutMs: (Config.StopTimeout ?? 10) * 1000 };
    this.#known.set(taskKeyOf(task), known);
    return known;
  }

  #forget(task: TaskRef): void {
    const known = this.#known.get(taskKeyOf(task));
    if (known) this.#execs.forget(known.id);
    this.#known.delete(taskKeyOf(task));
  }

  #listOwn(engine: Engine, signal: AbortSignal): Promise<Docker.ContainerInfo[]> {
    const query = { all: true, filters: { label: [`${nodeLabel}=${this.#options.nodeId}`] } };
    return engine.call({ path: '/containers/json', query }, signal);
  }

  async #findOwn(engine: Engine, task: TaskRef, signal: AbortSignal): Promise<Container | undefined> {
    const container = await findContainer(engine, taskKeyOf(task), signal);
    const owner = container && ownTaskOf(container.Config.Labels, this.#options.nodeId);
    return owner?.allocationId === task.allocationId && owner.task === task.task ? container : undefined;
  }
}
