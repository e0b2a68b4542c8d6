import { useEffect, useState } from 'preact/hooks';
import { ApiError, openStream } from '../data/api.ts';
import { tailOf } from './log-text.ts';

export interface Log {
  readonly text: string;
  readonly state: 'connecting' | 'following' | 'ended' | 'broken';
  /** Why it is broken. */
  readonly reason?: string;
}

export const keptKiB = 128;
const paintEveryMs = 150;
const retryAfterMs = 2000;

/** The end of a log, as it grows. `path` has a query, to which the position is added. */
export function useLog(path: string): Log {
  const [log, setLog] = useState<Log>({ text: '', state: 'connecting' });
  useEffect(() => {
    const leaving = new AbortController();
    void follow(`${path}&follow=true&plain=true&origin=end&offset=${keptKiB * 1024}`, setLog, leaving.signal);
    return () => leaving.abort();
  }, [path]);
  return log;
}

/** Rotation shifts a log's offsets, so a new connection reads the end again and replaces the text. */
async function follow(path: string, show: (log: Log) => void, signal: AbortSignal): Promise<void> {
  let log: Log = { text: '', state: 'connecting' };
  let isPaintDue = false;
  const update = (next: Log): void => {
    log = next;
    if (isPaintDue) return;
    isPaintDue = true;
    setTimeout(() => {
      isPaintDue = false;
      if (!signal.aborted) show(log);
    }, paintEveryMs);
  };
  while (!signal.aborted) {
    try {
      const reader = (await openStream(path, signal)).getReader();
      const decoder = new TextDecoder();
      update({ text: log.text, state: 'following' });
      let text = '';
      for (let read = await reader.read(); !read.done; read = await reader.read()) {
        text = tailOf(text + decoder.decode(read.value, { stream: true }), keptKiB * 1024);
        update({ text, state: 'following' });
      }
      return update({ text, state: 'ended' });
    } catch (error) {
      const reason = error instanceof ApiError ? error.message : 'The connection was lost.';
      update({ text: log.text, state: 'broken', reason });
      await new Promise((resolve) => setTimeout(resolve, retryAfterMs));
    }
  }
}
