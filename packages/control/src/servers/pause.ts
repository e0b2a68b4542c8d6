import type { Clock } from '@roost/shared/clock';

/** The wait between a loop's rounds, which news can cut short. News during a round skips the next wait. */
export class Pause {
  readonly #clock: Clock;
  #end: (() => void) | undefined;
  #hasNews = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Also ends, without an error, when the signal fires. */
  async wait(delayMs: number, signal: AbortSignal): Promise<void> {
    if (!this.#hasNews && !signal.aborted) {
      await new Promise<void>((resolve) => {
        const end = (): void => {
          cancel();
          signal.removeEventListener('abort', end);
          resolve();
        };
        const cancel = this.#clock.after(delayMs, end);
        signal.addEventListener('abort', end);
        this.#end = end;
      });
    }
    this.#end = undefined;
    this.#hasNews = false;
  }

  cutShort(): void {
    this.#hasNews = true;
    this.#end?.();
  }
}
