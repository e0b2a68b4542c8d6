import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import type { TaskPlan } from './plan.ts';
import type { TaskRecord } from './records.ts';
import type { FilesOwner } from './task-files.ts';
import type { VariableFilesPlan } from './variable-files-plan.ts';

const retryMs = 10_000;

/** Writes a task's variable files whenever their plan changes, and again for as long as that fails. */
export class FollowedVariables {
  failure: string | undefined;
  readonly #owner: FilesOwner;
  readonly #clock: Clock;
  #written: VariableFilesPlan | undefined;
  #paths: readonly string[] | undefined;
  #cancelRetry: (() => void) | undefined;

  constructor(owner: FilesOwner, clock: Clock) {
    this.#owner = owner;
    this.#clock = clock;
  }

  /** Never rejects. */
  async follow({ variableFiles: wanted, launch }: TaskPlan, { variablePaths = [] }: TaskRecord): Promise<void> {
    if (!wanted || isDeepStrictEqual(wanted, this.#written)) return;
    this.close();
    const before = this.#paths ?? variablePaths;
    try {
      await this.#owner.makeFolders();
      const { syncVariableFiles } = await import('./variable-files.ts');
      this.#paths = await syncVariableFiles(launch, wanted, before);
      this.#written = wanted;
    } catch (error) {
      // Some of them may have been written.
      this.#paths = [...new Set([...before, ...wanted.files.flatMap(({ path, content }) => (content ? path : []))])];
      this.failure = messageOf(error);
      this.#cancelRetry = this.#clock.after(retryMs, () => this.#owner.wake());
    }
  }

  noted(record: TaskRecord): TaskRecord {
    return !this.#paths || this.#paths === record.variablePaths ? record : { ...record, variablePaths: this.#paths };
  }

  /** The next `follow` compares every file again. */
  close(): void {
    this.#cancelRetry?.();
    this.#written = this.failure = this.#cancelRetry = undefined;
  }
}
