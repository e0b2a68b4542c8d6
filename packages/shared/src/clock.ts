/** Time, as an argument, so that tests and the simulator can supply their own. */
export interface Clock {
  /** Wall time. It may jump. */
  nowMs(): number;
  /** Only ever rises, from an arbitrary start. */
  monotonicMs(): number;
  /** Calls back once. Returns the function that cancels. */
  after(delayMs: number, callback: () => void): () => void;
}

/** A host whose clock says less than this has no battery, and has not been told the date yet. */
export const earliestPlausibleMs = Date.UTC(2026, 0, 1);

/** setTimeout fires at once when given more than this. */
const longestTimeoutMs = 2 ** 31 - 1;

export const systemClock: Clock = {
  nowMs: () => Date.now(),
  monotonicMs: () => performance.now(),
  after(delayMs, callback): () => void {
    let timer: NodeJS.Timeout;
    const wait = (leftMs: number): void => {
      const next = leftMs > longestTimeoutMs ? () => wait(leftMs - longestTimeoutMs) : callback;
      timer = setTimeout(next, Math.min(Math.max(0, Math.ceil(leftMs)), longestTimeoutMs));
    };
    wait(delayMs);
    return () => clearTimeout(timer);
  },
};

/** Resolves after the delay, or rejects with the signal's reason. */
export function sleep(clock: Clock, delayMs: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const onAbort = (): void => {
      cancel();
      reject(signal.reason);
    };
    const cancel = clock.after(delayMs, () => {
      signal.removeEventListener('abort', onAbort);
      resolve();
    });
    signal.addEventListener('abort', onAbort, { once: true });
  });
}

/** Doubles from `firstMs` up to `longestMs`: attempts 0, 1, 2 wait 5 s, 10 s, 20 s. */
export function backoffMs(attempt: number, firstMs: number, longestMs: number): number {
  return Math.min(firstMs * 2 ** attempt, longestMs);
}
