import { readdir } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { isVolumeName, type NodeVolume } from '@roost/shared/volume';
import type { DockerDriver } from '../drivers/docker/docker-driver.ts';
import type { Engine } from '../drivers/docker/engine.ts';
import { lastingFoldersRoot } from './folders.ts';

export interface InventoryParts {
  readonly docker: Pick<DockerDriver, 'engine' | 'fingerprint'>;
  readonly dataDir: string;
  readonly log: Logger;
  onChange(): void;
}

const maxListed = 2000;

/** The volumes on this node, by which the scheduler finds a project's data. */
export class Inventory {
  readonly #parts: InventoryParts;
  readonly #closing = new AbortController();
  #engineVolumes: readonly string[] | undefined;
  #volumes: readonly NodeVolume[] | undefined;
  #watched: Engine | undefined;
  #watching: AbortController | undefined;
  #turn = Promise.resolve();
  /** That of the look that has not begun yet, which every call until then shares. */
  #nextScope: 'changes' | 'all' | undefined;

  constructor(parts: InventoryParts) {
    this.#parts = parts;
  }

  /** Undefined while an engine has yet to say, so that the server keeps what it last heard. */
  get volumes(): readonly NodeVolume[] | undefined {
    return this.#volumes;
  }

  /** The engine is asked only when its events are not being followed, unless `all` says so. Never rejects. */
  refresh(scope: 'changes' | 'all' = 'changes'): Promise<void> {
    const isQueued = this.#nextScope !== undefined;
    if (this.#nextScope !== 'all') this.#nextScope = scope;
    if (isQueued) return this.#turn;
    this.#turn = this.#turn
      .then(() => this.#look())
      .catch((error) => this.#parts.log.debug(`Cannot list the volumes: ${messageOf(error)}`));
    return this.#turn;
  }

  close(): void {
    this.#closing.abort();
    this.#watching?.abort();
  }

  async #look(): Promise<void> {
    const scope = this.#nextScope;
    this.#nextScope = undefined;
    const { docker, dataDir, onChange } = this.#parts;
    const { isDetected, isHealthy } = docker.fingerprint().status;
    if (isHealthy && (scope === 'all' || !this.#watched))
      await this.#askEngine(await docker.engine(this.#closing.signal));
    if (isDetected && !this.#engineVolumes) return;
    const folders = await readdir(lastingFoldersRoot(dataDir)).catch(() => []);
    const volumes = [
      ...folders
        .filter(isVolumeName)
        .sort()
        .map((name) => ({ name, kind: 'folder' as const })),
      ...(this.#engineVolumes ?? []).map((name) => ({ name, kind: 'volume' as const })),
    ].slice(0, maxListed);
    if (isDeepStrictEqual(volumes, this.#volumes)) return;
    this.#volumes = volumes;
    onChange();
  }

  async #askEngine(engine: Engine): Promise<void> {
    const { signal } = this.#closing;
    if (engine !== this.#watched) {
      const query = { filters: { type: ['volume'], event: ['create', 'destroy'] } };
      signal.throwIfAborted();
      this.#watching?.abort();
      this.#watching = new AbortController();
      void this.#follow(engine, await engine.stream({ path: '/events', query }, this.#watching.signal));
    }
    const { Volumes } = await engine.call<{ Volumes: { Name: string }[] | null }>({ path: '/volumes' }, signal);
    const isNamed = (name: string): boolean => isVolumeName(name) && !/^[\da-f]{64}$/.test(name);
    this.#engineVolumes = (Volumes ?? [])
      .map(({ Name }) => Name)
      .filter(isNamed)
      .sort();
  }

  async #follow(engine: Engine, events: AsyncIterable<Buffer>): Promise<void> {
    this.#watched = engine;
    try {
      for await (const _ of events) await this.refresh('all');
    } catch (error) {
      this.#parts.log.debug(`Docker's volume events ended: ${messageOf(error)}`);
    }
    if (this.#watched === engine) this.#watched = undefined;
  }
}
