import path from 'node:path';
import type { Clock } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { isSameData } from '@roost/shared/same-data';
import { readBootId } from '../drivers/raw-exec/processes.ts';
import { type NodeState, nodeStateSchema } from '../runner/records.ts';
import { openReplaceableFile, type VersionedFile } from './versioned-file.ts';

const retryDelayMs = 10_000;

/** Keeps the newest state on disk: one write at a time, and none when nothing has changed. */
export class StateFile {
  readonly initial: NodeState;
  readonly #file: VersionedFile<NodeState>;
  readonly #clock: Clock;
  readonly #log: Logger;
  #newest: NodeState;
  #written: NodeState;
  #writes = Promise.resolve();
  #problem: string | undefined;
  #cancelRetry: (() => void) | undefined;

  static async open(dataDir: string, clock: Clock, log: Logger, bootId = currentBootId()): Promise<StateFile> {
    const file = await openReplaceableFile<NodeState>(path.join(dataDir, 'state.json'), nodeStateSchema, log);
    return new StateFile(file, clock, log, bootId);
  }

  private constructor(file: VersionedFile<NodeState>, clock: Clock, log: Logger, bootId: string | undefined) {
    const stored = file.initial ?? { bootId, allocations: [] };
    this.initial = inBoot(stored, bootId);
    this.#file = file;
    this.#clock = clock;
    this.#log = log;
    this.#newest = stored;
    this.#written = stored;
  }

  /** Never rejects: on a full disk the agent must still restart its tasks, and stop the one that filled it. */
  save(state: NodeState): Promise<void> {
    const stamped = { ...state, bootId: this.initial.bootId };
    if (!isSameData(stamped, this.#newest)) {
      this.#newest = stamped;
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
    const content = this.#newest;
    if (isSameData(content, this.#written)) return;
    this.#cancelRetry?.();
    try {
      await this.#file.write(content);
      this.#written = content;
      if (this.#problem) this.#log.info("The agent's state is stored again");
      this.#problem = undefined;
    } catch (error) {
      const problem = messageOf(error);
      if (problem !== this.#problem) {
        this.#log.error(`Cannot store the agent's state, so a restart would forget recent changes. ${problem}`);
      }
      this.#problem = problem;
      this.#cancelRetry = this.#clock.after(retryDelayMs, () => this.#queueWrite());
    }
  }
}

/** A driver tells of a reboot only through the tasks that it ended, and all may have been waiting to restart. */
function inBoot(state: NodeState, bootId: string | undefined): NodeState {
  if (state.bootId === undefined || state.bootId === bootId) return { ...state, bootId };
  const allocations = state.allocations.map((allocation) => ({
    ...allocation,
    tasks: allocation.tasks.map((task) => (task.run ? { ...task, wasInterrupted: true } : task)),
  }));
  return { ...state, bootId, allocations };
}

function currentBootId(): string | undefined {
  try {
    return readBootId();
  } catch {
    // Only Linux has one.
    return undefined;
  }
}
