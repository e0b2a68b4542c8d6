interface Timer {
  readonly atMs: number;
  callback: (() => void) | undefined;
}

/** True time, which jumps from one timer to the next. Timers that are due together fire in the order of their making. */
export class Timeline {
  nowMs = 0;
  isStopped = false;
  /** The next to fire is the last. There are a few dozen, which is too few for a heap to pay. */
  readonly #timers: Timer[] = [];

  after(delayMs: number, callback: () => void): () => void {
    const timer: Timer = { atMs: this.nowMs + Math.max(0, Math.ceil(delayMs)), callback };
    const timers = this.#timers;
    let at = timers.length;
    for (; at > 0 && (timers[at - 1] as Timer).atMs <= timer.atMs; at--) timers[at] = timers[at - 1] as Timer;
    timers[at] = timer;
    return () => {
      timer.callback = undefined;
    };
  }

  /** Fires what falls due. After each timer, every promise that can settle does. */
  pass(durationMs: number): Promise<void> {
    const endMs = this.nowMs + durationMs;
    return new Promise((resolve, reject) => {
      // A tick that a microtask asks for comes after all microtasks, and costs far less than a turn of the event loop.
      const settle = (): void => process.nextTick(fireNext);
      const fireNext = (): void => {
        const callback = this.isStopped ? undefined : this.#takeDue(endMs);
        if (!callback) {
          resolve();
          return;
        }
        try {
          callback();
          void settled.then(settle);
        } catch (error) {
          reject(error);
        }
      };
      void settled.then(settle);
    });
  }

  #takeDue(endMs: number): (() => void) | undefined {
    for (let timer = this.#timers.at(-1); timer && timer.atMs <= endMs; timer = this.#timers.at(-1)) {
      this.#timers.pop();
      this.nowMs = timer.atMs;
      if (timer.callback) return timer.callback;
    }
    this.nowMs = endMs;
    return undefined;
  }
}

const settled = Promise.resolve();
