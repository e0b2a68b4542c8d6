import { useEffect, useState } from 'preact/hooks';

let aheadMs = 0;

/** A Date header is cut to whole seconds and takes time to arrive, so a small difference means nothing. */
export function noteServerTime(date: string | null): void {
  const seenMs = Date.parse(date ?? '') + 500 - Date.now();
  if (Math.abs(seenMs - aheadMs) > 2000) aheadMs = Math.abs(seenMs) > 2000 ? seenMs : 0;
}

export function serverNowMs(): number {
  return Date.now() + aheadMs;
}

const tickers = new Set<(nowMs: number) => void>();
let timer: number | undefined;

/** The server's time, each second. All callers share one timer, and so are drawn together. */
export function useNow(): number {
  const [, tick] = useState(0);
  useEffect(() => {
    tickers.add(tick);
    timer ??= window.setInterval(() => {
      const nowMs = Date.now();
      if (!document.hidden) for (const each of tickers) each(nowMs);
    }, 1000);
    return () => tickers.delete(tick);
  }, []);
  return serverNowMs();
}
