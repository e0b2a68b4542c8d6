import type { Clock } from '@roost/shared/clock';
import { RoostError } from '@roost/shared/errors';
import type { Leader, Leadership } from '../servers/leadership.ts';

/** Long enough for an election, and for the takeover from a leader that hangs. */
export const holdMs = 7000;
/** A server that has just won may be known as the leader a moment before it is ready. */
const retryMs = 100;

/** The time for which one request waits for a leader that takes it. */
export class Hold {
  readonly #leadership: Leadership;
  readonly #clock: Clock;
  #sinceMs: number;

  constructor(leadership: Leadership, clock: Clock) {
    this.#leadership = leadership;
    this.#clock = clock;
    this.#sinceMs = clock.monotonicMs();
  }

  get leftMs(): number {
    return this.#sinceMs + holdMs - this.#clock.monotonicMs();
  }

  get isOver(): boolean {
    return this.leftMs <= 0;
  }

  /** The time that a blocking query spent with a leader was not spent waiting for one. */
  startOver(): void {
    this.#sinceMs = this.#clock.monotonicMs();
  }

  /** Resolves as soon as another leader is known, or when this one is worth another try. */
  async pauseAfter(tried: Leader): Promise<void> {
    if (this.#leadership.leader !== tried || this.isOver) return;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        cancel();
        stopListening();
        resolve();
      };
      const cancel = this.#clock.after(retryMs, wake);
      const stopListening = this.#leadership.onChange(wake);
    });
  }
}

export function noLeader(leader: Leader): RoostError {
  const why =
    leader.kind === 'other'
      ? `this server cannot reach ${JSON.stringify(leader.name)} at ${leader.url}, which led last`
      : 'a majority of the voting servers must be up and able to reach each other';
  return new RoostError('unavailable', `No cluster leader: ${why}. Nothing was changed, and tasks keep running.`, {
    hint: 'Start the servers that are down; "roost server members" lists them. Reads with ?stale still work. If they are gone for good, see docs/high-availability.md.',
  });
}

export function outcomeUnknown(): RoostError {
  const message = 'The leader was lost before it answered, so the outcome of this change is unknown.';
  return new RoostError('unavailable', message, { hint: 'See whether it took effect, and send it again if not.' });
}
