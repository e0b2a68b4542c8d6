import type { Clock } from '@roost/shared/clock';

/** How long one server has before the next is tried beside it. */
const headStartMs = 250;

export interface Race<Opened> {
  readonly opened: Opened | undefined;
  /** Why each server failed, when none answered. */
  readonly failures: Map<URL, unknown>;
}

/**
 * Tries the servers in order, without waiting out one that hangs or has no leader. The signal given to `open` fires
 * for every attempt but the winner, and must close whatever that attempt has opened.
 */
export function firstToAnswer<Opened>(
  servers: readonly URL[],
  open: (server: URL, signal: AbortSignal) => Promise<Opened>,
  clock: Clock,
  signal: AbortSignal,
): Promise<Race<Opened>> {
  return new Promise((resolve) => {
    signal.throwIfAborted();
    const untried = [...servers];
    const pending = new Set<AbortController>();
    const failures = new Map<URL, unknown>();
    let cancelNext = (): void => {};
    const finish = (opened?: Opened): void => {
      cancelNext();
      signal.removeEventListener('abort', giveUp);
      for (const attempt of pending) attempt.abort();
      resolve({ opened, failures: opened ? new Map() : failures });
    };
    const giveUp = (): void => finish();
    const tryNext = (): void => {
      cancelNext();
      const server = untried.shift();
      if (!server && pending.size === 0) finish();
      if (!server) return;
      const attempt = new AbortController();
      pending.add(attempt);
      if (untried.length > 0) cancelNext = clock.after(headStartMs, tryNext);
      open(server, attempt.signal).then(
        (opened) => {
          pending.delete(attempt);
          finish(opened);
        },
        (error) => {
          if (attempt.signal.aborted) return;
          pending.delete(attempt);
          failures.set(server, error);
          tryNext();
        },
      );
    };
    signal.addEventListener('abort', giveUp);
    tryNext();
  });
}
