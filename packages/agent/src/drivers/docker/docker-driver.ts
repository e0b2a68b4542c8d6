import type { DockerConfig } from '@roost/shared/driver-config';
import { messageOf, RoostError } from '@roost/shared/errors';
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
import { DriverUnavailable } from '../driver.ts';
import { notRunning, signalNamed } from '../kill-signal.ts';
import { taskKeyOf } from '../task-key.ts';
import { Connection, type ConnectionOptions } from './connection.ts';
import { containerLogs } from './container-logs.ts';
import { Containers, findContainer, nameContainer, stopContainer } from './containers.ts';
import { type Engine, isRefusal } from './engine.ts';
import { Execs, notBegun } from './execs.ts';
import { type CollectorOptions, ImageCollector } from './image-collector.ts';
import { Images } from './images.ts';
import { joinedLabel } from './labels.ts';
import { Launcher, type LauncherOptions } from './launcher.ts';
import { NamedNetworks } from './named-networks.ts';
import { endedWithEngine, observe } from './observe.ts';
import { OwnContainers } from './own-containers.ts';
import { type Publisher, publishersAmong } from './publishers.ts';
import { isCutOff, SharedNetworks } from './shared-networks.ts';

export interface DockerOptions extends ConnectionOptions, CollectorOptions, LauncherOptions {
  /** Docker's config.json. By default that of the agent's user. */
  readonly authFile?: string;
}

/** A task that has lost its network serves nobody, so it gets little time to stop. */
const cutOffStopTimeoutMs = 3000;
/** A list does not show a restart by hand whose events were lost, so every so many sweeps inspect each task anyway. */
const sweepsPerFullLook = 10;

/** Runs tasks as containers of a Docker or Podman engine. */
export class DockerDriver implements Driver<DockerConfig> {
  readonly #options: DockerOptions;
  readonly #connection: Connection;
  readonly #collector: ImageCollector;
  readonly #images: Images;
  readonly #containers: Containers;
  readonly #networks: SharedNetworks;
  readonly #execs: Execs;
  readonly #namedNetworks: NamedNetworks;
  readonly #own: OwnContainers;
  readonly #launcher: Launcher;
  readonly #closing = new AbortController();
  #sweeps = 0;

  constructor(options: DockerOptions) {
    this.#options = options;
    this.#connection = new Connection(options);
    this.#collector = new ImageCollector(options, () => this.engine());
    this.#images = new Images(options.clock, options.authFile, this.#collector);
    this.#containers = new Containers(options.clock, options.log);
    this.#networks = new SharedNetworks(options.nodeId, this.#containers);
    this.#execs = new Execs(options.clock);
    this.#namedNetworks = new NamedNetworks(options.nodeId);
    this.#own = new OwnContainers(options.nodeId, (id) => this.#execs.forget(id));
    this.#launcher = new Launcher(options, {
      images: this.#images,
      containers: this.#containers,
      own: this.#own,
      sharedNetworks: this.#networks,
      namedNetworks: this.#namedNetworks,
    });
  }

  async open(listener: DriverListener): Promise<void> {
    await this.#collector.open();
    await this.#connection.open({
      onTaskChange: (task) => listener.onTaskChange(task),
      onFingerprintChange: () => listener.onFingerprintChange(),
      onSweep: () => void this.#isUnchanged().then((isUnchanged) => isUnchanged || listener.onTaskChange()),
      onHolderChange: (allocationId) => {
        for (const task of this.#own.tasks) if (task.allocationId === allocationId) listener.onTaskChange(task);
      },
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#connection.close();
    await this.#collector.close();
  }

  fingerprint(): DriverFingerprint {
    return this.#connection.fingerprint;
  }

  async list(signal: AbortSignal): Promise<readonly TaskRef[]> {
    const { engine } = await this.#connection.session(signal);
    const containers = await this.#own.list(engine, signal);
    await this.#tidy(this.#networks.sweep(engine, containers, signal));
    await this.#tidy(this.#namedNetworks.sweep(engine, signal));
    return containers.flatMap((container) => this.#own.taskOf(container) ?? []);
  }

  async fetch(config: DockerConfig, options: FetchOptions, signal: AbortSignal): Promise<Fetched> {
    const { engine } = await this.#connection.session(signal);
    return this.#images.fetch(engine, config, options, signal);
  }

  async create(launch: Launch<DockerConfig>, signal: AbortSignal): Promise<void> {
    await this.#launcher.create(await this.#connection.session(signal), launch, signal);
  }

  async start(launch: Launch<DockerConfig>, signal: AbortSignal): Promise<void> {
    await this.#launcher.start(await this.#connection.session(signal), launch, signal);
  }

  /** A task that has lost its shared network is stopped and shown as interrupted, since only a new start mends that. */
  async inspect(task: TaskRef, signal: AbortSignal): Promise<Observation> {
    const session = await this.#connection.session(signal);
    const { engine, engineStartedAtMs } = session;
    const container = await this.#own.find(engine, task, signal);
    if (!container) return { state: 'missing' };
    const known = this.#own.remember(task, container);
    const { Running, StartedAt, FinishedAt, Health } = container.State;
    known.lastSeen = Running ? (Health?.Status ?? 'running') : 'stopped';
    if (Running) known.ranUnderMs = engineStartedAtMs;
    else if (known.exit?.finishedAt !== FinishedAt) {
      // An exit is judged once, so not by the start of an engine that has been replaced since.
      if (Date.parse(StartedAt) > 0 && !(await this.#connection.isCurrent(session, signal)))
        throw new DriverUnavailable(`Docker at ${engine.name} is restarting.`);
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
    const { engine } = await this.#connection.session(signal);
    const known = await this.#own.recall(engine, task, signal);
    if (!known) return;
    await stopContainer(engine, known.id, known.stopTimeoutMs, signal);
    if (known.isNamed) await nameContainer(engine, known.id, taskKeyOf(task), signal);
  }

  async remove(task: TaskRef, signal: AbortSignal): Promise<void> {
    const { engine } = await this.#connection.session(signal);
    // Looked up afresh: a create whose answer was lost may have made a container that we do not know of.
    const container = await this.#own.find(engine, task, signal);
    if (container) await this.#containers.delete(engine, container, signal);
    this.#own.forget(task);
    this.#launcher.forget(task);
    const networks = Object.keys(container?.NetworkSettings.Networks ?? {});
    this.#namedNetworks.release(
      task,
      networks.some((name) => name !== 'bridge'),
    );
    await this.#tidy(this.#namedNetworks.sweep(engine, signal));
  }

  async exec(launch: Launch<DockerConfig>, command: readonly string[], signal: AbortSignal): Promise<ExecResult> {
    const { engine, id } = await this.containerOf(launch, signal).catch((error: unknown) => {
      throw signal.aborted ? notBegun(error) : error;
    });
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
    const { engine } = await this.#connection.session(signal);
    const known = await this.#own.recall(engine, task, signal);
    if (!known) throw new RoostError('not-found', `The task "${task.task}" has no container.`);
    return { engine, id: known.id };
  }

  async engine(signal?: AbortSignal): Promise<Engine> {
    return (await this.#connection.session(signal)).engine;
  }

  /** An image that needs no registry, for a container that only has to exist. */
  async holderImage(signal: AbortSignal): Promise<string> {
    return this.#networks.image(await this.#connection.session(signal), signal);
  }

  async releaseNetwork(allocationId: string, signal: AbortSignal): Promise<void> {
    const { engine } = await this.#connection.session(signal);
    await this.#networks.release(engine, allocationId, signal);
  }

  async publishers(signal: AbortSignal): Promise<readonly Publisher[]> {
    const { engine } = await this.#connection.session(signal);
    return publishersAmong(await this.#own.list(engine, signal));
  }

  /** The file that stands for a running container's network on the engine's host. */
  async networkNamespaceOf(containerId: string, signal: AbortSignal): Promise<string | undefined> {
    const { engine } = await this.#connection.session(signal);
    const container = await findContainer(engine, containerId, signal);
    return container?.State.Running ? container.NetworkSettings.SandboxKey : undefined;
  }

  async *logs(task: TaskRef, options: LogOptions, signal: AbortSignal): AsyncIterable<Uint8Array> {
    const { engine } = await this.#connection.session(signal);
    const container = await this.#own.find(engine, task, signal);
    if (container) yield* containerLogs(engine, container, options, signal);
  }

  /** One list, in place of a request for each task. */
  async #isUnchanged(): Promise<boolean> {
    if (++this.#sweeps % sweepsPerFullLook === 0) return false;
    const { signal } = this.#closing;
    const listing = this.engine(signal).then((engine) => this.#own.list(engine, signal));
    return listing.then(
      (containers) => this.#own.areAsLastSeen(containers),
      () => signal.aborted,
    );
  }

  async #tidy(sweep: Promise<void>): Promise<void> {
    await sweep.catch((error: unknown) => {
      this.#options.log.warn(`Cannot remove a network that no task uses: ${messageOf(error)}`);
    });
  }
}
