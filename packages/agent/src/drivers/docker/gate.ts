import type { Clock } from '@roost/shared/clock';

const width = 4;
/**
 * A request that hangs gives up its place after this long, or four stuck containers would hold up all others. Each that
 * is overdue adds as much again for those after it, since on a host that is only slow, more at once is worse.
 */
const longestHoldMs = 20_000;

/**
 * Lets a few costly requests through at a time. Each start runs several programs on the engine's host, and dozens at
 * once starve a small one, the agent included, until all of them miss their deadlines together.
 */
export class Gate {
  readonly #clock: Clock;
  readonly #waiting = new Set<() => void>();
  #inside = 0;
  #overdue = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async pass<Result>(step: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    await this.#enter(signal);
    let isInside = true;
    const leave = (): void => {
      isInside = false;
      const [next] = this.#waiting;
      if (next) next();
      else this.#inside -= 1;
    };
    const cancel = this.#clock.after(longestHoldMs * (1 + this.#overdue), () => {
      this.#overdue += 1;
      leave();
    });
    try {
      return await step();
    } finally {
      cancel();
      if (isInside) leave();
      else this.#overdue -= 1;
    }
  }

  async #enter(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (this.#inside < width) {
      this.#inside += 1;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      const giveUp = (): void => {
        this.#waiting.delete(admit);
        reject(signal.reason);
      };
      const admit = (): void => {
        this.#waiting.delete(admit);
        signal.removeEventListener('abort', giveUp);
        resolve();
      };
      this.#waiting.add(admit);
      signal.addEventListener('abort', giveUp, { once: true });
    });
  }
}
