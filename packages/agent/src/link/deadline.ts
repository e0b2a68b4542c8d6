import type { Clock } from '@roost/shared/clock';

/** A timer that fires this late shows that this process stood still. It then gets as long again to catch up. */
const stallMs = 1000;

/**
 * Like `clock.after`, for the deadline of an answer on a socket. After a stall, Node runs the timers that are due before
 * it reads, so an answer that came in good time would look overdue.
 */
export function afterReading(clock: Clock, delayMs: number, onOverdue: () => void): () => void {
  const dueAtMs = clock.monotonicMs() + delayMs;
  let cancel = clock.after(delayMs, () => {
    if (clock.monotonicMs() - dueAtMs > stallMs) {
      // The answer may lie behind more frames than one turn of the event loop reads.
      cancel = afterReading(clock, stallMs, onOverdue);
    } else {
      const turn = setImmediate(onOverdue);
      cancel = () => clearImmediate(turn);
    }
  });
  return () => cancel();
}
