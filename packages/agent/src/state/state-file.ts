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
    this.#written = essenceOf(this.initial);
  }

  /** Never rejects: on a full disk the agent must still restart its tasks, and stop the one that filled it. */
  save(state: NodeState): Promise<void> {
    this.#newest = state;
    this.#writes = this.#writes.then(() => this.#writeNewest());
    return this.#writes;
  }

  async close(): Promise<void> {
    await this.#writes;
    this.#cancelRetry?.();
  }

  async #writeNewest(): Promise<void> {
    const state = this.#newest;
    const essence = essenceOf(state);
    if (isDeepStrictEqual(essence, this.#written)) return;
    this.#cancelRetry?.();
    try {
      await this.#file.write(state);
      this.#written = essence;
    } catch (error) {
      this.#log.error(`Cannot store the agent's state, so a restart would forget recent changes: ${messageOf(error)}`);
      this.#cancelRetry = this.#clock.after(retryDelayMs, () => void this.save(this.#newest));
    }
  }
}

/** Leaves out the stamp's index, which rises with any change in the cluster and is not worth a write by itself. */
function essenceOf({ desired, allocations }: NodeState): unknown {
  const unstamped = desired && { ...desired, stamp: { ...desired.stamp, index: 0 } };
  // Through JSON, so that a field that is undefined equals one that is absent.
  return JSON.parse(JSON.stringify([unstamped, allocations]));
}
