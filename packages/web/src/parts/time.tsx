import type { JSX } from 'preact';
import { useNow } from '../data/clock.ts';

export function Ago({ atMs }: { readonly atMs: number }): JSX.Element {
  const ageMs = useNow() - atMs;
  return <Moment atMs={atMs} text={ageMs < 5000 ? 'just now' : `${formatSpan(ageMs, 1)} ago`} />;
}

/** The time that is left, such as "4m 10s". It stops at "0s". */
export function Countdown({ untilMs }: { readonly untilMs: number }): JSX.Element {
  return <Moment atMs={untilMs} text={formatSpan(untilMs - useNow() + 999)} />;
}

function Moment({ atMs, text }: { readonly atMs: number; readonly text: string }): JSX.Element {
  const date = new Date(atMs);
  if (Number.isNaN(date.getTime())) return <span>–</span>;
  return (
    <time dateTime={date.toISOString()} title={date.toString()}>
      {text}
    </time>
  );
}

/** In its `units` largest units, rounded down. */
export function formatSpan(spanMs: number, units = 2): string {
  const s = Math.max(0, Math.floor(spanMs / 1000));
  const counts = [s / 86_400, (s / 3600) % 24, (s / 60) % 60, s % 60].map(Math.floor);
  const first = counts.findIndex((count) => count > 0);
  return (
    counts.flatMap((count, at) => (count && at < first + units ? [count + 'dhms'.charAt(at)] : [])).join(' ') || '0s'
  );
}
