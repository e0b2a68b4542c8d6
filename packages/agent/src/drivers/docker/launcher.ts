import { cpus } from 'node:os';
import type { DockerConfig } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { StartBlocked, type TaskRef } from '../driver.ts';
import { taskKeyOf } from '../task-key.ts';
import { withInheritedVolumes } from './anonymous-volumes.ts';
import { type ContainerSpec, containerSpecOf } from './container-spec.ts';
import { type Containers, findContainer, nameContainer, startContainer } from './containers.ts';
import type { DockerLaunch } from './docker-launch.ts';
import { type Engine, EngineRefusal, isRefusal } from './engine.ts';
import type { Images } from './images.ts';
import { specLabel } from './labels.ts';
import { loadImage } from './local-image.ts';
import { withMountSources } from './mount-sources.ts';
import type { NamedNetworks } from './named-networks.ts';
import { describeOccupant, isUp, mayCollide } from './occupants.ts';
import type { Known, OwnContainers } from './own-containers.ts';
import type { DockerPolicy } from './policy.ts';
import { withReachableDns } from './resolver-reach.ts';
import type { Session } from './session.ts';
import { joinsSharedNetwork, type SharedNetworks } from './shared-networks.ts';
import { Turns } from './turns.ts';
import { refuseEscapingVolumes } from './volume-links.ts';

export interface LauncherOptions {
  readonly nodeId: string;
  readonly nodeName: string;
  /** The agent's, which holds the lasting folders. */
  readonly dataDir: string;
  /** The CPU that the node offers, of which `cpu_hard_limit` grants a share. By default the cores' present speed. */
  readonly totalCpuMhz?: number;
  readonly policy?: DockerPolicy;
  readonly log: Logger;
}

interface Parts {
  readonly images: Images;
  readonly containers: Containers;
  readonly own: OwnContainers;
  readonly sharedNetworks: SharedNetworks;
  readonly namedNetworks: NamedNetworks;
}

const fallbackCoreMhz = 1000;
const startIntervalApi = 44;

/** Creates and starts a task's container, with the networks and folders that it needs. */
export class Launcher {
  readonly #options: LauncherOptions;
  readonly #parts: Parts;
  /** By the name that the user chose, so that two tasks do not take it from each other. */
  readonly #turns = new Turns();
  /** Tasks that found another container in their way the last time. */
  readonly #blocked = new Set<string>();
  #coreMhz: number | undefined;

  constructor(options: LauncherOptions, parts: Parts) {
    this.#options = options;
    this.#parts = parts;
  }

  async create(session: Session, launch: DockerLaunch, signal: AbortSignal): Promise<void> {
    const { allocationId, task, config } = launch;
    if (config.healthcheck?.startIntervalMs && session.apiMinor < startIntervalApi) {
      const message =
        "The health check's start interval needs Docker 25, so its usual interval applies from the start.";
      this.#options.log.warn({ allocationId, task }, message);
    }
    await this.#ensure(session, launch, await this.#prepare(session, launch, 'create', signal), signal);
  }

  /** After `create`, this is one request for a task with a network of its own and no named volume. */
  start(session: Session, launch: DockerLaunch, signal: AbortSignal): Promise<void> {
    return this.#turns.take(launch.config.containerName ?? taskKeyOf(launch), async () => {
      if (mayCollide(launch) || this.#blocked.has(taskKeyOf(launch)))
        await this.#yieldToOccupant(session.engine, launch, signal);
      try {
        await this.#start(session, launch, signal).catch((error: unknown) => {
          // The container is gone or going, or a network is, as in the middle of `docker compose down`.
          if (!isRefusal(error, 404, 409)) throw error;
          this.#parts.own.forget(launch);
          return this.#start(session, launch, signal);
        });
      } catch (error) {
        if (error instanceof EngineRefusal) await this.#yieldToOccupant(session.engine, launch, signal);
        throw error;
      }
    });
  }

  forget(task: TaskRef): void {
    this.#blocked.delete(taskKeyOf(task));
  }

  async #start(session: Session, launch: DockerLaunch, signal: AbortSignal): Promise<void> {
    const { engine } = session;
    const { own, namedNetworks } = this.#parts;
    await refuseEscapingVolumes(launch);
    const spec = await this.#prepare(session, launch, 'start', signal);
    let known = own.known(launch);
    if (!known || known.specHash !== spec.Labels[specLabel]) {
      known = await this.#ensure(session, launch, spec, signal);
      // The new container may have inherited a volume, or changed the owner of an empty one.
      if (mayCollide(launch)) await this.#yieldToOccupant(engine, launch, signal);
      await withMountSources(launch, { ...this.#options, session, isStarting: true, signal });
    }
    await namedNetworks.connectRest(engine, known.id, launch.config, signal);
    if (launch.config.containerName) await this.#takeName(engine, known.id, launch.config.containerName, signal);
    await startContainer(engine, known.id, signal);
    known.ranUnderMs = session.engineStartedAtMs;
  }

  async #yieldToOccupant(engine: Engine, launch: DockerLaunch, signal: AbortSignal): Promise<void> {
    const occupant = await describeOccupant(engine, launch, this.#options.nodeId, signal);
    if (!occupant) return this.forget(launch);
    this.#blocked.add(taskKeyOf(launch));
    throw new StartBlocked(occupant);
  }

  /** A predecessor of ours that has ended goes back to Roost's name for it, and so keeps its logs. */
  async #takeName(engine: Engine, id: string, name: string, signal: AbortSignal): Promise<void> {
    const { own } = this.#parts;
    const holder = (await own.list(engine, signal)).find(({ Names }) => Names.includes(`/${name}`));
    const task = holder && holder.Id !== id && !isUp(holder) && own.taskOf(holder);
    if (task) await nameContainer(engine, holder.Id, taskKeyOf(task), signal);
    await nameContainer(engine, id, name, signal);
  }

  async #prepare(
    session: Session,
    given: DockerLaunch,
    step: 'create' | 'start',
    signal: AbortSignal,
  ): Promise<ContainerSpec> {
    const { engine, cores } = session;
    const { nodeId, nodeName, totalCpuMhz, policy = {} } = this.#options;
    const { namedNetworks, sharedNetworks } = this.#parts;
    refuseBadName(given.config);
    const networkIds = [
      ...(await namedNetworks.ensure(engine, given, signal)),
      ...(await peerIdsOf(engine, given, signal)),
    ];
    const mounted = await withMountSources(given, { ...this.#options, session, isStarting: step === 'start', signal });
    const launch = await withReachableDns(engine, mounted, signal);
    const holderId = joinsSharedNetwork(launch) ? await sharedNetworks[step](session, launch, signal) : undefined;
    this.#coreMhz ??= totalCpuMhz ? totalCpuMhz / cores : Math.max(fallbackCoreMhz, ...cpus().map((cpu) => cpu.speed));
    return containerSpecOf(launch, { nodeId, nodeName, policy, coreMhz: this.#coreMhz }, holderId, networkIds);
  }

  async #ensure({ engine }: Session, launch: DockerLaunch, bare: ContainerSpec, signal: AbortSignal): Promise<Known> {
    const { own, images, containers } = this.#parts;
    const name = taskKeyOf(launch);
    // Roost's name is the lock against a second container, so one that has given it up must be looked for.
    const existing = launch.config.containerName ? await own.find(engine, launch, signal) : undefined;
    if (existing?.State.Running) return own.remember(launch, existing);
    if (existing) await nameContainer(engine, existing.Id, name, signal);
    const loadedId = launch.config.load && (await loadImage(engine, launch, signal));
    const restoreImage = async (): Promise<string | undefined> => {
      if (loadedId) return loadedId;
      const options = {
        digest: launch.fetched.digest,
        resolvesTag: false,
        isRestoring: true,
        onProgress: (): void => {},
      };
      return (await images.fetch(engine, launch.config, options, signal)).imageId;
    };
    const spec = await withInheritedVolumes(engine, launch, bare, signal);
    return own.remember(launch, await containers.ensure(engine, { name, spec, restoreImage }, signal));
  }
}

/** The container whose network the task joins. The engine may tie the task to its id, though the task gives a name. */
async function peerIdsOf(engine: Engine, { config }: DockerLaunch, signal: AbortSignal): Promise<string[]> {
  const name = config.isPlain && /^container:([\w.-]+)$/.exec(config.networkMode ?? '')?.[1];
  const peer = name ? await findContainer(engine, name, signal) : undefined;
  return peer ? [peer.Id] : [];
}

/** The engine would say so only at the start, when the predecessor has stopped. */
function refuseBadName({ containerName }: DockerConfig): void {
  if (!containerName || /^[a-zA-Z\d][\w.-]+$/.test(containerName)) return;
  const rule = 'Use two or more letters, digits, "_", "." or "-", starting with a letter or a digit.';
  throw new RoostError('invalid', `Docker does not take the container name "${containerName}". ${rule}`);
}
