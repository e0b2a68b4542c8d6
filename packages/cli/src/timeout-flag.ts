import { parseDurationNs } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import type { Flag } from './flags.ts';

/** Node's timers fire at once when asked for more. */
const longestTimerMs = 2 ** 31 - 1;

/** In milliseconds. 0 is no limit. */
export const timeoutFlag: Flag<number> = {
  valueName: 'duration',
  help: 'give up after this long, such as 5m',
  parse(word, name): number {
    const nanoseconds = parseDurationNs(word);
    if (nanoseconds !== undefined && nanoseconds >= 0) return Math.min(Math.ceil(nanoseconds / 1e6), longestTimerMs);
    throw new RoostError('invalid', `${name} takes a duration such as 90s or 5m, not ${JSON.stringify(word)}.`);
  },
};

export function signalAfter(timeoutMs: number): AbortSignal {
  return timeoutMs > 0 ? AbortSignal.timeout(timeoutMs) : new AbortController().signal;
}
