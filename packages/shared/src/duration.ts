const nanosecondsIn: Readonly<Record<string, number>> = {
  ns: 1,
  us: 1e3,
  µs: 1e3,
  μs: 1e3,
  ms: 1e6,
  s: 1e9,
  m: 60e9,
  h: 3600e9,
};

/** Reads Go's notation, such as `1h30m` or `0.5s`, as nanoseconds. */
export function parseDurationNs(text: string): number | undefined {
  if (/^[+-]?0$/.test(text)) return 0;
  const unsigned = text.replace(/^[+-]/, '');
  let totalNs = 0;
  let length = 0;
  for (const [part, amount, unit] of unsigned.matchAll(/(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy)) {
    totalNs += Number(amount) * (nanosecondsIn[unit ?? ''] ?? 0);
    length += part.length;
  }
  if (length === 0 || length !== unsigned.length || totalNs >= 2 ** 63) return undefined;
  return Math.round(text.startsWith('-') ? -totalNs : totalNs);
}

/** Writes a duration as people type it: `250ms`, `30s`, `1h5m`. */
export function formatDuration(ms: number): string {
  if (ms > 0 && ms < 1000) return `${Math.round(ms)}ms`;
  const seconds = Math.round(ms / 1000);
  const parts = [`${Math.floor(seconds / 3600)}h`, `${Math.floor(seconds / 60) % 60}m`, `${seconds % 60}s`];
  return parts.filter((part) => !part.startsWith('0')).join('') || '0s';
}
