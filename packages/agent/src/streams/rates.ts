import { type Clock, sleep } from '@roost/shared/clock';

interface Timed<Sample> {
  readonly sample: Sample;
  readonly atMs: number;
}

export interface Interval<Sample> {
  readonly before: Sample;
  readonly after: Sample;
  /** A growth in CPU time over this interval, as a share of one core. A counter that was reset gives 0. */
  percentOf(beforeMs: number, afterMs: number): number;
}

const shortestMs = 200;
const longestMs = 30_000;

/** Gives the two samples that a rate needs, with no timer. Whoever asks again soon gets the time since they last did. */
export class Rates<Sample> {
  readonly #clock: Clock;
  readonly #latest = new Map<string, Timed<Sample>>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async measure(key: string, take: () => Promise<Sample>, signal: AbortSignal): Promise<Interval<Sample>> {
    const clock = this.#clock;
    const takeTimed = async (): Promise<Timed<Sample>> => ({ sample: await take(), atMs: clock.monotonicMs() });
    for (const [each, { atMs }] of this.#latest) if (clock.monotonicMs() - atMs > longestMs) this.#latest.delete(each);
    const before = this.#latest.get(key) ?? (await takeTimed());
    await sleep(clock, before.atMs + shortestMs - clock.monotonicMs(), signal);
    const after = await takeTimed();
    this.#latest.set(key, after);
    return {
      before: before.sample,
      after: after.sample,
      percentOf: (beforeMs, afterMs) => (Math.max(0, afterMs - beforeMs) / (after.atMs - before.atMs)) * 100,
    };
  }
}
