import type { Observation } from '../drivers/driver.ts';
import type { AllocationView, TaskView } from '../runner/lifecycle.ts';

/** Long enough for an engine to restart under containers that stay up. */
const trustMs = 60_000;
/** After this, a rollout's deadline runs again, so that it does not wait for ever on a node without an engine. */
const patienceMs = 5 * 60_000;

export interface Presumed {
  readonly view: AllocationView;
  /** A driver has not answered for a short while, and no verdict should be given. */
  readonly isInDoubt: boolean;
  /** Monotonic. */
  readonly askAgainAtMs: number;
}

/**
 * An engine that does not answer says nothing about its containers, which mostly go on serving. A task that ran is
 * taken to run for a minute more, and after that for as long as a check over the network vouches for it.
 */
export class Presumptions {
  readonly #lastSeen = new Map<string, Observation>();
  #blindSinceMs: number | undefined;

  apply(view: AllocationView, isVouchedFor: (task: string) => boolean, nowMs: number): Presumed {
    for (const { record, seen } of view.tasks) if (seen) this.#lastSeen.set(record.name, seen);
    this.#blindSinceMs = view.tasks.some(isOutOfSight) ? (this.#blindSinceMs ?? nowMs) : undefined;
    if (this.#blindSinceMs === undefined) return { view, isInDoubt: false, askAgainAtMs: Infinity };

    const trustEndsAtMs = this.#blindSinceMs + trustMs;
    const patienceEndsAtMs = this.#blindSinceMs + patienceMs;
    const tasks = view.tasks.map((task) => {
      const { name } = task.record;
      if (!isOutOfSight(task)) return task;
      if (nowMs >= trustEndsAtMs && !isVouchedFor(name)) this.#lastSeen.delete(name);
      return { ...task, seen: this.#lastSeen.get(name) };
    });
    const askAgainAtMs = [trustEndsAtMs, patienceEndsAtMs].find((atMs) => atMs > nowMs) ?? Infinity;
    return { view: { ...view, tasks }, isInDoubt: nowMs < patienceEndsAtMs, askAgainAtMs };
  }
}

function isOutOfSight({ seen, obstacle }: TaskView): boolean {
  return !seen && obstacle !== undefined;
}
