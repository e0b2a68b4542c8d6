import { backoffMs, type Clock, sleep } from '@roost/shared/clock';
import { RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type Docker from 'dockerode';
import { DriverUnavailable } from '../driver.ts';
import type { ContainerSpec } from './container-spec.ts';
import { type Engine, isRefusal } from './engine.ts';
import { haveSameOwner, seatLabel, specLabel } from './labels.ts';
import type { Container } from './observe.ts';

export interface WantedContainer {
  readonly name: string;
  readonly spec: ContainerSpec;
  /** Called when the engine lacks the image. Resolves with the image to use. */
  restoreImage(): Promise<string | undefined>;
}

export interface EnsuredContainer {
  readonly Id: string;
  readonly Config: Pick<ContainerSpec, 'Labels' | 'StopTimeout'>;
}

/** For requests that work on the disk, which may be an SD card. */
export const slowDeadlineMs = 180_000;
const costly = { isCostly: true, deadlineMs: slowDeadlineMs };
/** How often to look again, about 25 s in all, while the engine is still making or removing a container. */
const conflictRetries = 30;

/** Makes and deletes containers in ways that are safe to repeat. */
export class Containers {
  readonly #clock: Clock;
  readonly #log: Logger;

  constructor(clock: Clock, log: Logger) {
    this.#clock = clock;
    this.#log = log;
  }

  /** The container's name is the lock: the engine lets only one have it, whatever crashed and when. */
  async ensure(engine: Engine, wanted: WantedContainer, signal: AbortSignal): Promise<EnsuredContainer> {
    const { name, spec } = wanted;
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#make(engine, wanted, signal);
      } catch (error) {
        if (!isRefusal(error, 409)) throw error;
        if (attempt === conflictRetries) throw stillBusy(engine, name, error);
      }
      const existing = await findContainer(engine, name, signal);
      if (!existing) await this.#pause(attempt, signal);
      else if (!haveSameOwner(existing.Config.Labels, spec.Labels)) throw nameTaken(name);
      else if (isUsable(existing, spec)) return existing;
      else await this.delete(engine, existing, signal);
    }
  }

  /** `v` takes the container's anonymous volumes, and never a named one. Those that a successor may inherit stay. */
  async delete(engine: Engine, { Id: id, Config }: EnsuredContainer, signal: AbortSignal): Promise<void> {
    const query = { force: true, v: !Config.Labels[seatLabel] };
    for (let attempt = 0; ; attempt++) {
      try {
        await engine.find({ method: 'DELETE', path: `/containers/${id}`, query, deadlineMs: slowDeadlineMs }, signal);
        return;
      } catch (error) {
        if (!isRefusal(error, 409)) throw error;
        if (attempt === conflictRetries) throw stillBusy(engine, id.slice(0, 12), error);
        await this.#pause(attempt, signal);
      }
    }
  }

  async #make(engine: Engine, wanted: WantedContainer, signal: AbortSignal): Promise<EnsuredContainer> {
    const { name, spec: body } = wanted;
    const path = '/containers/create';
    const request = { method: 'POST', path, query: { name }, body, ...costly } as const;
    let made = await engine.find<{ Id: string; Warnings?: string[] | null }>(request, signal);
    if (!made) {
      // The image may have been pruned. A container that still holds it needs no other.
      const existing = await findContainer(engine, name, signal);
      if (existing && isUsable(existing, body)) return existing;
      const Image = await wanted.restoreImage();
      made = await engine.call<{ Id: string }>({ ...request, body: { ...body, Image } }, signal);
    }
    for (const warning of made.Warnings ?? []) this.#log.warn({ container: name }, warning);
    return { Id: made.Id, Config: body };
  }

  #pause(attempt: number, signal: AbortSignal): Promise<void> {
    return sleep(this.#clock, backoffMs(attempt, 25, 1000), signal);
  }
}

export function findContainer(engine: Engine, name: string, signal: AbortSignal): Promise<Container | undefined> {
  return engine.find<Container>({ path: `/containers/${name}/json` }, signal);
}

/** Those in any state that have all of the labels, each written as NAME=VALUE. */
export function listContainers(
  engine: Engine,
  label: readonly string[],
  signal: AbortSignal,
): Promise<Docker.ContainerInfo[]> {
  const query = { all: true, ...(label.length > 0 && { filters: { label } }) };
  return engine.call({ path: '/containers/json', query }, signal);
}

/** The engine refuses to give a container the name that it has. */
export async function nameContainer(engine: Engine, id: string, name: string, signal: AbortSignal): Promise<void> {
  const container = await findContainer(engine, id, signal);
  if (!container || container.Name === `/${name}`) return;
  await engine.find({ method: 'POST', path: `/containers/${id}/rename`, query: { name } }, signal);
}

export async function startContainer(engine: Engine, id: string, signal: AbortSignal): Promise<void> {
  await engine.call({ method: 'POST', path: `/containers/${id}/start`, ...costly }, signal);
}

export async function stopContainer(engine: Engine, id: string, timeoutMs: number, signal: AbortSignal): Promise<void> {
  const query = { t: timeoutMs / 1000 };
  const deadlineMs = timeoutMs + slowDeadlineMs;
  await engine.find({ method: 'POST', path: `/containers/${id}/stop`, query, deadlineMs }, signal);
}

/** One that was made from other settings, such as the host's address before a reboot, is replaced unless it runs. */
function isUsable({ State, Config }: Container, spec: ContainerSpec): boolean {
  const isGoing = State.Status === 'removing' || State.Status === 'dead';
  const isSame = Config.Labels[specLabel] === spec.Labels[specLabel];
  return !isGoing && haveSameOwner(Config.Labels, spec.Labels) && (State.Running || isSame);
}

/** A request that was given up on can keep its hold on a container for as long as the engine is stuck on it. */
function stillBusy(engine: Engine, container: string, cause: Error): DriverUnavailable {
  const message = `Docker at ${engine.name} is still busy with the container ${container}: ${cause.message}`;
  return new DriverUnavailable(message, { cause });
}

function nameTaken(name: string): RoostError {
  return new RoostError('conflict', `A container that is not this node's has the name ${name}. Rename or remove it.`);
}
