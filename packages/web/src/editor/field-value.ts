import { formatDuration, parseDurationNs } from '@roost/shared/duration';

const durationNames = /^(?:[A-Z][A-Za-z]*)?(?:Time|Deadline|Delay|Timeout|Interval|Stagger|Grace|Splay|LostAfter)$/;

/** A diff has durations in nanoseconds. They are never rounded here, or 1.6 s to 2 s would look like no change. */
export function fieldValue(name: string, value: string): string {
  if (!durationNames.test(name) || !/^\d+$/.test(value)) return `"${value}"`;
  const ms = Number(value) / 1e6;
  const short = formatDuration(ms);
  return parseDurationNs(short) === Number(value) ? short : `${ms}ms`;
}
