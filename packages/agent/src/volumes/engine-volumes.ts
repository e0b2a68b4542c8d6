import { createReadStream } from 'node:fs';
import { RoostError } from '@roost/shared/errors';
import type Docker from 'dockerode';
import { Header } from 'tar';
import type { DockerDriver } from '../drivers/docker/docker-driver.ts';
import type { Engine } from '../drivers/docker/engine.ts';
import { holderProgramName } from '../drivers/docker/holder-image.ts';
import { nodeLabel } from '../drivers/docker/labels.ts';
import type { Top } from './archive.ts';
import type { VolumeStore } from './store.ts';
import { alreadyThere, notThere } from './store.ts';

const mountName = 'volume';
const doorLabel = 'roost.volume_door';
const copyDeadlineMs = 24 * 3_600_000;
const never = new AbortController().signal;

/** Reaches a volume through a container that is never started, so the agent needs no access to the engine's disk. */
export class EngineVolumes implements VolumeStore {
  readonly #docker: DockerDriver;
  readonly #nodeId: string;

  constructor(docker: DockerDriver, nodeId: string) {
    this.#docker = docker;
    this.#nodeId = nodeId;
  }

  async *export(name: string, signal: AbortSignal): AsyncGenerator<Uint8Array> {
    const engine = await this.#docker.engine();
    if (!(await engine.find({ path: `/volumes/${name}` }, signal))) throw notThere(name);
    const door = await this.#openDoor(engine, name, signal);
    try {
      yield* await engine.stream({ path: `/containers/${door}/archive`, query: { path: `/${mountName}/.` } }, signal);
    } finally {
      await removeContainer(engine, door);
    }
  }

  async import(name: string, archive: string, top: Top, signal: AbortSignal): Promise<void> {
    const engine = await this.#docker.engine();
    if (await engine.find({ path: `/volumes/${name}` }, signal)) throw alreadyThere(name);
    const door = await this.#openDoor(engine, name, signal);
    const put = { method: 'PUT', path: `/containers/${door}/archive`, deadlineMs: copyDeadlineMs } as const;
    try {
      await engine.call({ ...put, query: { path: `/${mountName}` }, archive: createReadStream(archive) }, signal);
      // The engine skips an archive's entry for ".", so the top folder gets its owner from one level up.
      if (top) await engine.call({ ...put, query: { path: '/' }, archive: archiveOfTop(top) }, signal);
    } catch (error) {
      await this.delete(name, never);
      throw error;
    }
    await removeContainer(engine, door);
  }

  /** The engine keeps a volume for any container that mounts it, so those of finished allocations go first. */
  async delete(name: string, signal: AbortSignal): Promise<void> {
    const engine = await this.#docker.engine();
    if (!(await engine.find({ path: `/volumes/${name}` }, signal))) throw notThere(name);
    const query = { all: true, filters: { volume: [name] } };
    const users = await engine.call<Docker.ContainerInfo[]>({ path: '/containers/json', query }, signal);
    const isOurs = ({ Labels }: Docker.ContainerInfo): boolean =>
      [Labels?.[nodeLabel], Labels?.[doorLabel]].includes(this.#nodeId);
    const keeper = users.find((user) => !isOurs(user) || !['created', 'exited', 'dead'].includes(user.State));
    if (keeper) {
      throw new RoostError(
        'conflict',
        `The container ${keeper.Names[0]?.slice(1)} uses "${name}". Nothing was changed.`,
        {
          hint: 'Stop and remove that container first.',
        },
      );
    }
    for (const { Id } of users) await removeContainer(engine, Id);
    await engine.call({ method: 'DELETE', path: `/volumes/${name}`, deadlineMs: copyDeadlineMs }, signal);
  }

  /** Makes the volume if there is none. */
  async #openDoor(engine: Engine, name: string, signal: AbortSignal): Promise<string> {
    const body = {
      Image: await this.#docker.holderImage(signal),
      Cmd: [`/${holderProgramName}`],
      Labels: { [doorLabel]: this.#nodeId },
      HostConfig: {
        NetworkMode: 'none',
        Mounts: [{ Type: 'volume', Source: name, Target: `/${mountName}`, VolumeOptions: { NoCopy: true } }],
      },
    };
    return (await engine.call<{ Id: string }>({ method: 'POST', path: '/containers/create', body }, never)).Id;
  }
}

async function removeContainer(engine: Engine, id: string): Promise<void> {
  await engine.find({ method: 'DELETE', path: `/containers/${id}` }, never);
}

function archiveOfTop(top: NonNullable<Top>): Buffer {
  const blocks = Buffer.alloc(3 * 512);
  new Header({ ...top, path: `${mountName}/`, type: 'Directory', size: 0, mtime: new Date() }).encode(blocks, 0);
  return blocks;
}
