import type { DockerConfig } from '@roost/shared/driver-config';
import type Docker from 'dockerode';
import type { Launch } from '../driver.ts';
import { networkModeOf } from './container-network.ts';
import { holderSpecOf } from './container-spec.ts';
import { type Containers, findContainer, slowDeadlineMs, startContainer } from './containers.ts';
import type { Engine } from './engine.ts';
import { holderArchive, holderImage, holderImageName } from './holder-image.ts';
import { heldAllocationOf, ownTaskOf } from './labels.ts';
import { streamErrorSchema } from './local-image.ts';
import type { Container } from './observe.ts';
import type { Session } from './session.ts';
import { jsonLines } from './streams.ts';
import { Turns } from './turns.ts';

/**
 * The tasks of an allocation share a network by joining that of a holder: a container that does nothing, publishes
 * all of the allocation's ports, and stays while tasks come and go.
 */
export class SharedNetworks {
  readonly #nodeId: string;
  readonly #containers: Containers;
  /** Allocations whose holder is wanted, though none of their tasks may exist yet. */
  readonly #claimed = new Set<string>();
  /** By allocation, whose tasks all ask at once. */
  readonly #turns = new Turns();
  #importing: Promise<string> | undefined;

  constructor(nodeId: string, containers: Containers) {
    this.#nodeId = nodeId;
    this.#containers = containers;
  }

  /** Resolves with the holder's id. It takes no port until it is started. */
  create(session: Session, launch: Launch<DockerConfig>, signal: AbortSignal): Promise<string> {
    return this.#turns.take(launch.allocationId, () => this.#ensure(session, launch, signal));
  }

  start(session: Session, launch: Launch<DockerConfig>, signal: AbortSignal): Promise<string> {
    return this.#turns.take(launch.allocationId, async () => {
      const id = await this.#ensure(session, launch, signal);
      await startContainer(session.engine, id, signal);
      return id;
    });
  }

  async find(engine: Engine, allocationId: string, signal: AbortSignal): Promise<Container | undefined> {
    const holder = await findContainer(engine, holderNameOf(allocationId), signal);
    return holder && heldAllocationOf(holder.Config.Labels, this.#nodeId) === allocationId ? holder : undefined;
  }

  release(engine: Engine, allocationId: string, signal: AbortSignal): Promise<void> {
    return this.#turns.take(allocationId, async () => {
      this.#claimed.delete(allocationId);
      const holder = await this.find(engine, allocationId, signal);
      if (holder) await this.#containers.delete(engine, holder, signal);
    });
  }

  /** Deletes the holders that have no task, such as a crash leaves behind. */
  async sweep(engine: Engine, listed: readonly Docker.ContainerInfo[], signal: AbortSignal): Promise<void> {
    const inUse = new Set(listed.map(({ Labels }) => ownTaskOf(Labels, this.#nodeId)?.allocationId));
    for (const { Labels } of listed) {
      const allocationId = heldAllocationOf(Labels, this.#nodeId);
      if (!allocationId || inUse.has(allocationId) || this.#claimed.has(allocationId)) continue;
      await this.release(engine, allocationId, signal);
    }
  }

  /** Resolves with the name of the holders' image, which needs no registry. */
  async image(session: Session, signal: AbortSignal): Promise<string> {
    const found = await session.engine.find({ path: `/images/${holderImageName}/json` }, signal);
    return found ? holderImageName : this.#import(session, signal);
  }

  #import(session: Session, signal: AbortSignal): Promise<string> {
    this.#importing ??= importImage(session, signal).finally(() => {
      this.#importing = undefined;
    });
    return this.#importing;
  }

  async #ensure(session: Session, launch: Launch<DockerConfig>, signal: AbortSignal): Promise<string> {
    const restoreImage = (): Promise<string> => this.#import(session, signal);
    this.#claimed.add(launch.allocationId);
    const wanted = { name: holderNameOf(launch.allocationId), spec: holderSpecOf(launch, this.#nodeId), restoreImage };
    return (await this.#containers.ensure(session.engine, wanted, signal)).Id;
  }
}

/** A task that names a network mode of its own keeps it, as in Nomad. */
export function joinsSharedNetwork({ sharedNetwork, config }: Launch<DockerConfig>): boolean {
  return sharedNetwork !== undefined && !networkModeOf(config);
}

/** A holder gets a new network each time it starts, and leaves the tasks that were running in the old one. */
export function isCutOff(task: Container, holder: Container | undefined): boolean {
  if (!holder?.State.Running || task.HostConfig.NetworkMode !== `container:${holder.Id}`) return true;
  const holderEndedAtMs = Date.parse(holder.State.FinishedAt);
  return Date.parse(task.State.StartedAt) < holderEndedAtMs && holderEndedAtMs <= Date.parse(holder.State.StartedAt);
}

/** A task's container has a dash before the id, so no task can take this name. */
function holderNameOf(allocationId: string): string {
  return `roost-network.${allocationId}`;
}

async function importImage({ engine, architecture }: Session, signal: AbortSignal): Promise<string> {
  const query = { fromSrc: '-', ...holderImage };
  const archive = holderArchive(architecture);
  const deadlines = { deadlineMs: slowDeadlineMs, quietMs: slowDeadlineMs };
  const request = { method: 'POST', path: '/images/create', query, archive, ...deadlines } as const;
  for await (const { errorDetail } of jsonLines(await engine.stream(request, signal), streamErrorSchema)) {
    throw new Error(`Cannot make the image that holds a shared network: ${errorDetail.message}`);
  }
  return holderImageName;
}
