import { backoffMs, sleep, systemClock } from '@roost/shared/clock';
import { RoostError } from '@roost/shared/errors';
import type { Api, Route } from './api.ts';

export interface WatchOptions {
  readonly signal?: AbortSignal;
  /** Called once for each outage. */
  readonly onOutage?: () => void;
}

const longestOutageMs = 5 * 60_000;

/** Yields a resource now and after each change, and rides out a restart of the server. */
export async function* watch<T>(api: Api, route: Route, options: WatchOptions): AsyncGenerator<T, never> {
  const { signal = new AbortController().signal, onOutage } = options;
  let index = 0;
  let failures = 0;
  let answeredAtMs = systemClock.monotonicMs();
  for (;;) {
    try {
      // After an outage, ask without waiting: a restored server's index may be lower than ours.
      const answer = await api.changed<T>(route, failures > 0 ? 0 : index, signal);
      [index, failures, answeredAtMs] = [answer.index, 0, systemClock.monotonicMs()];
      yield answer.value;
    } catch (error) {
      signal.throwIfAborted();
      const mayPass = error instanceof RoostError && error.code === 'unavailable';
      if (!mayPass || systemClock.monotonicMs() - answeredAtMs > longestOutageMs) throw error;
      if (failures === 0) onOutage?.();
      await sleep(systemClock, backoffMs(failures++, 100, 2000), signal);
    }
  }
}
