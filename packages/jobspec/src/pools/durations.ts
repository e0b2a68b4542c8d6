import { formatDuration, parseDurationNs } from '@roost/shared/duration';
import type { Fields } from '../kubernetes/fields.ts';
import { scalarOf } from '../kubernetes/tree.ts';
import { limits } from './limits.ts';

export function readDurationMs(fields: Fields, key: string, maxMs: number = limits.longestMs): number | undefined {
  if (!fields.has(key)) return undefined;
  const ms = Math.round((parseDurationNs(String(scalarOf(fields.take(key)))) ?? Number.NaN) / 1e6);
  if (ms > maxMs) return fields.invalid(key, `is past the limit of ${formatDuration(maxMs)}.`);
  if (ms >= 0) return ms;
  return fields.invalid(key, 'must be a duration.', 'Use h, m and s, as in "90m", "1h30m", or "48h" for two days.');
}

export function readTimeoutMs(fields: Fields, key: string): number | undefined {
  const ms = readDurationMs(fields, key, limits.timeoutMs);
  return ms === 0 ? fields.invalid(key, 'must be more than 0.', 'Leave it out for the default.') : ms;
}
