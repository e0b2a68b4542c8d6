import { type Clock, earliestPlausibleMs } from '@roost/shared/clock';

/** A smaller change of the wall clock is drift, and is simply followed. */
const leastStepMs = 5000;

/**
 * The server's wall time. While the host does not know the date, it counts on from the latest moment known to have
 * passed. When the host's clock is set, it follows between two transactions and says so, so that deadlines can move too.
 */
export class ServerClock implements Clock {
  readonly #host: Clock;
  readonly #listeners = new Set<(stepMs: number) => void>();
  /** Both are wall time less monotonic time. */
  #guessedOffsetMs: number;
  #offsetMs: number;

  constructor(host: Clock) {
    this.#host = host;
    this.#guessedOffsetMs = earliestPlausibleMs - host.monotonicMs();
    this.#offsetMs = this.#bestMs() - host.monotonicMs();
  }

  get knowsDate(): boolean {
    return this.#host.nowMs() >= earliestPlausibleMs;
  }

  readonly nowMs = (): number => {
    const [bestMs, monotonicMs] = [this.#bestMs(), this.monotonicMs()];
    if (Math.abs(bestMs - monotonicMs - this.#offsetMs) < leastStepMs) {
      this.#offsetMs = bestMs - monotonicMs;
      return bestMs;
    }
    queueMicrotask(this.catchUp);
    return Math.round(monotonicMs + this.#offsetMs);
  };

  readonly monotonicMs = (): number => this.#host.monotonicMs();

  readonly after: Clock['after'] = (delayMs, callback) => this.#host.after(delayMs, callback);

  /** Follows a step at once. Not to be called inside a transaction. */
  readonly catchUp = (): void => {
    const stepMs = Math.round(this.#bestMs() - this.monotonicMs() - this.#offsetMs);
    if (Math.abs(stepMs) < leastStepMs) return;
    this.#offsetMs += stepMs;
    for (const listener of [...this.#listeners]) listener(stepMs);
  };

  /** Raises the guess at the date. That is no step, since nothing has been timed by the lower one. */
  notePassed(passedMs: number): void {
    this.#guessedOffsetMs = Math.max(this.#guessedOffsetMs, passedMs - this.monotonicMs());
    if (!this.knowsDate) this.#offsetMs = this.#guessedOffsetMs;
  }

  onStep(listener: (stepMs: number) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #bestMs(): number {
    return this.knowsDate ? this.#host.nowMs() : Math.round(this.#guessedOffsetMs + this.monotonicMs());
  }
}
