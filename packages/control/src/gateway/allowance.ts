import type { Clock } from '@roost/shared/clock';

export interface Rate {
  readonly burst: number;
  readonly perSecond: number;
}

/** Something that may be spent in a burst, and then only as fast as it comes back. It may be overdrawn. */
export class Allowance {
  readonly #clock: Clock;
  readonly #rate: Rate;
  #left: number;
  #countedAtMs: number;

  constructor(clock: Clock, rate: Rate) {
    this.#clock = clock;
    this.#rate = rate;
    this.#left = rate.burst;
    this.#countedAtMs = clock.monotonicMs();
  }

  /** Until the debt is paid. */
  get waitMs(): number {
    this.spend(0);
    return Math.max(0, Math.ceil((-this.#left / this.#rate.perSecond) * 1000));
  }

  spend(amount: number): void {
    const nowMs = this.#clock.monotonicMs();
    const earned = ((nowMs - this.#countedAtMs) / 1000) * this.#rate.perSecond;
    this.#left = Math.min(this.#rate.burst, this.#left + earned) - amount;
    this.#countedAtMs = nowMs;
  }

  /** Spends one, unless it is in debt. */
  take(): boolean {
    if (this.waitMs > 0) return false;
    this.spend(1);
    return true;
  }
}
