import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { type NodeState, nodeStateSchema } from '../runner/records.ts';
import { openVersionedFile, type VersionedFile } from './versioned-file.ts';

const retryDelayMs = 10_000;

/** Keeps the newest state on disk: one write at a time, and none when nothing has changed. */
export class StateFile {
  readonly initial: NodeState;
  readonly #file: VersionedFile<NodeState>;
  readonly #clock: Clock;
  readonly #log: Logger;
  #newest: NodeState;
  #written: unknown;
  #writes = Promise.resolve();
  #cancelRetry: (() => void) | undefined;

  static async open(dataDir: string, clock: Clock, log: Logger): Promise<StateFile> {
    const hint = 'Delete it and start the agent again. Tasks keep running, and the server says again what should run.';
    const file = await openVersionedFile<NodeState>(path.join(dataDir, 'state.json'), nodeStateSchema, hint);
    return new StateFile(file, clock, log);
  }

  private constructor(file: VersionedFile<NodeState>, clock: Clock, log: Logger) {
    this.initial = file.initial ?? { allocations: [] };
    this.#file = file;
    this.#clock = clock;
    this.#log = log;
    this.#newest = this.initial;
    this.#written = asStored(this.initial);
  }

  /** Never rejects: on a full disk the agent must still restart its tasks, and stop the one that filled it. */
  save(state: NodeState): Promise<void> {
    if (!isDeepStrictEqual(state, this.#newest)) {
      this.#newest = state;
      this.#queueWrite();
    }
    return this.#writes;
  }

  async close(): Promise<void> {
    await this.#writes;
    this.#cancelRetry?.();
  }

  #queueWrite(): void {
    this.#writes = this.#writes.then(() => this.#writeNewest());
  }

  async #writeNewest(): Promise<void> {
    const content = asStored(this.#newest);
    if (isDeepStrictEqual(content, this.#written)) return;
    this.#cancelRetry?.();
    try {
      await this.#file.write(this.#newest);
      this.#written = content;
    } catch (error) {
      this.#log.error(`Cannot store the agent's state, so a restart would forget recent changes: ${messageOf(error)}`);
      this.#cancelRetry = this.#clock.after(retryDelayMs, () => this.#queueWrite());
    }
  }
}

/** Drops the fields that are undefined, as the file does. */
function asStored(state: NodeState): unknown {
  return JSON.parse(JSON.stringify(state));
}
