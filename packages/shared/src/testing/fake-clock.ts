import type { Clock } from '../clock.ts';

/** A clock that moves only when told to. */
export class FakeClock implements Clock {
  #elapsedMs = 0;
  #wallOffsetMs = Date.UTC(2026, 0, 1);
  readonly #timers = new Set<{ atMs: number; callback: () => void }>();

  nowMs = () => this.#wallOffsetMs + this.#elapsedMs;
  monotonicMs = () => this.#elapsedMs;

  after(delayMs: number, callback: () => void) {
    const timer = { atMs: this.#elapsedMs + Math.max(0, delayMs), callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** Moves wall time alone, as NTP does. */
  jump(ms: number) {
    this.#wallOffsetMs += ms;
  }

  /** Fires the timers that fall due, in order, and lets promises settle after each. */
  async advance(ms: number) {
    const endMs = this.#elapsedMs + ms;
    for (;;) {
      await new Promise(setImmediate);
      const [next] = [...this.#timers].filter((timer) => timer.atMs <= endMs).sort((a, b) => a.atMs - b.atMs);
      if (!next) break;
      this.#timers.delete(next);
      this.#elapsedMs = Math.max(this.#elapsedMs, next.atMs);
      next.callback();
    }
    this.#elapsedMs = endMs;
  }
}
