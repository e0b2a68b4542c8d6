import type { WireEvent, WireEvents } from '@roost/shared/wire/event';
import { asApiError, openStream } from './api.ts';
import { createStore } from './store.ts';

export type Connection =
  | { readonly kind: 'connecting' | 'live' }
  | { readonly kind: 'lost'; readonly sinceMs: number; readonly reason: string };

export const connection = createStore<Connection>({ kind: 'connecting' });
export const latestEvents = createStore<readonly WireEvent[]>([]);

/** The server sends a heartbeat after 10 s of quiet. */
const silenceMs = 25_000;
const longestPauseMs = 10_000;

let wake = (): void => {};

export function reconnectNow(): void {
  wake();
}

/**
 * Keeps the tab's one event stream open until the result is called. A browser allows six connections to a server across
 * all its tabs, so a hidden tab gives its own up.
 */
export function followEvents(): () => void {
  let following = new AbortController();
  const restart = (): void => {
    following.abort();
    following = new AbortController();
    if (!document.hidden) void stayConnected(following.signal);
  };
  document.addEventListener('visibilitychange', restart);
  restart();
  return () => {
    document.removeEventListener('visibilitychange', restart);
    following.abort();
  };
}

async function stayConnected(signal: AbortSignal): Promise<void> {
  connection.set({ kind: 'connecting' });
  let pauseMs = 250;
  while (!signal.aborted) {
    const startedAtMs = performance.now();
    const reason = await readUntilLost(signal);
    if (signal.aborted) return;
    const before = connection.get();
    connection.set({ kind: 'lost', sinceMs: before.kind === 'lost' ? before.sinceMs : Date.now(), reason });
    const hasLasted = before.kind === 'live' && performance.now() - startedAtMs > longestPauseMs;
    pauseMs = hasLasted ? 250 : Math.min(longestPauseMs, pauseMs * 2);
    await new Promise<void>((resolve) => {
      wake = resolve;
      setTimeout(resolve, pauseMs * (0.5 + Math.random() / 2));
    });
  }
}

async function readUntilLost(signal: AbortSignal): Promise<string> {
  const silence = new AbortController();
  const watch = (): number => window.setTimeout(() => silence.abort(), silenceMs);
  let watchdog = watch();
  try {
    const path = '/event/stream?namespace=*&payload=false';
    const reader = (await openStream(path, AbortSignal.any([signal, silence.signal]))).getReader();
    const decoder = new TextDecoder();
    let unfinished = '';
    for (;;) {
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      if (!value) return silence.signal.aborted ? 'The server has fallen silent.' : 'The connection was closed.';
      clearTimeout(watchdog);
      watchdog = watch();
      if (connection.get().kind !== 'live') connection.set({ kind: 'live' });
      const lines = (unfinished + decoder.decode(value, { stream: true })).split('\n');
      unfinished = lines.pop() ?? '';
      latestEvents.set(lines.flatMap((line) => (JSON.parse(line) as WireEvents).Events ?? []));
    }
  } catch (error) {
    return asApiError(error).message;
  } finally {
    clearTimeout(watchdog);
    silence.abort();
  }
}
