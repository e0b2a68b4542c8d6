import type { EventTopic, WireEvent } from '@roost/shared/wire/event';
import { useEffect, useState } from 'preact/hooks';
import { type ApiError, asApiError, get } from './api.ts';
import { connection, latestEvents } from './events.ts';
import { createStore } from './store.ts';

export { useNow } from './clock.ts';

/** Has neither while it loads, and both when a value could not be read again. */
export interface Live<T> {
  readonly value?: T;
  readonly error?: ApiError;
}

export interface LiveOptions {
  readonly everyMs?: number;
  /** Only events about this id count, or about what belongs to this job, deployment or node. */
  readonly key?: string;
}

const refreshes = createStore(0);

/** Reads everything on the page again, for a change that causes no event. */
export function refresh(): void {
  refreshes.set(refreshes.get() + 1);
}

/** What GET `path` answers, kept up to date. */
export function useLive<T>(
  path: string | undefined,
  topics: readonly EventTopic[],
  options: LiveOptions = {},
): Live<T> {
  const { everyMs, key } = options;
  const [shown, show] = useState<{ readonly path?: string; readonly live: Live<T> }>({ live: {} });
  useEffect(() => {
    if (path === undefined) return undefined;
    const leaving = new AbortController();
    const { signal } = leaving;
    const readAgain = paced(signal, async () => {
      const live: Live<T> = await get<T>(path, signal).then(
        (value) => ({ value }),
        (error) => ({ error: asApiError(error) }),
      );
      if (signal.aborted) return true;
      const isPassing = live.error?.wire.Code === 'unavailable';
      show((old) => ({ path, live: isPassing && old.path === path ? { ...old.live, ...live } : live }));
      return !isPassing;
    });
    const matters = ({ Topic, Key, FilterKeys }: WireEvent): boolean =>
      topics.includes(Topic) && (key === undefined || Key === key || FilterKeys.includes(key));
    const stops = [
      latestEvents.subscribe((events) => events.some(matters) && readAgain()),
      connection.subscribe(({ kind }) => kind === 'live' && readAgain()),
      refreshes.subscribe(readAgain),
    ];
    const timer = everyMs === undefined ? undefined : window.setInterval(readAgain, everyMs);
    return () => {
      leaving.abort();
      clearInterval(timer);
      for (const stop of stops) stop();
    };
  }, [path, topics.join(), key, everyMs]);
  return shown.path === path ? shown.live : {};
}

const leastRestMs = 200;
const retryMs = 3000;

/**
 * Runs `read` now, and again after each call of the result: one at a time, and not while the tab is hidden. A read
 * that took 300 ms is followed by 900 ms of rest, so a busy cluster costs the server and the tab a quarter of their time.
 */
function paced(signal: AbortSignal, read: () => Promise<boolean>): () => void {
  let isBusy = false;
  let isWanted = false;
  const run = async (): Promise<void> => {
    isBusy = true;
    isWanted = false;
    const startedAtMs = performance.now();
    const hasWorked = await read();
    isWanted ||= !hasWorked;
    const restMs = hasWorked ? Math.max(leastRestMs, 3 * (performance.now() - startedAtMs)) : retryMs;
    await new Promise((resolve) => setTimeout(resolve, Math.min(restMs, retryMs)));
    isBusy = false;
    runIfDue();
  };
  const runIfDue = (): void => {
    if (isWanted && !isBusy && !document.hidden && !signal.aborted) void run();
  };
  document.addEventListener('visibilitychange', runIfDue, { signal });
  void run();
  return () => {
    isWanted = true;
    runIfDue();
  };
}
