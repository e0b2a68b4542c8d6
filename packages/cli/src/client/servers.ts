import { RoostError } from '@roost/shared/errors';
import { changedNothing } from './failures.ts';
import type { Target } from './target.ts';

/** The servers that the user has listed. The one that answered last is asked first. */
export class Servers {
  #targets: readonly Target[];

  constructor(target: Target) {
    this.#targets = [target, ...(target.others ?? []).map((url) => ({ ...target, url }))];
  }

  /** Goes on to the next server when one is unavailable, but never with a change that may have been made. */
  async ask<Result>(isRead: boolean, call: (target: Target) => Promise<Result>): Promise<Result> {
    const failures: RoostError[] = [];
    for (const target of this.#targets) {
      try {
        const result = await call(target);
        this.#targets = [target, ...this.#targets.filter((each) => each !== target)];
        return result;
      } catch (error) {
        if (!(error instanceof RoostError && error.code === 'unavailable')) throw error;
        if (!target.others || !(isRead || changedNothing(error))) throw error;
        failures.push(error);
      }
    }
    const message = `None of the ${failures.length} servers could answer.`;
    throw new RoostError('unavailable', message, { others: failures.map(({ message, hint }) => ({ message, hint })) });
  }
}
