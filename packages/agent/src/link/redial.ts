import { backoffMs } from '@roost/shared/clock';

const firstRedialMs = 100;
/** Well under the 30 s that a restarted server waits before it calls a node down. */
export const longestRedialMs = 5000;

/** `luck` is from 0 up to 1: a leader's agents all lose it at once, and must not all reach the next one at once. */
export function redialDelayMs(round: number, luck: number): number {
  return backoffMs(round, firstRedialMs, longestRedialMs) * (0.5 + luck / 2);
}
