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
    if (tickers.size === 0) timer = window.setInterval(tickAll, 1000);
    tickers.add(tick);
    return () => {
      tickers.delete(tick);
      if (tickers.size === 0) clearInterval(timer);
    };
  }, []);
  return serverNowMs();
}

function tickAll(): void {
  if (!document.hidden) for (const tick of tickers) tick(Date.now());
}
