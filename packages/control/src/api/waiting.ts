import { RoostError } from '@roost/shared/errors';
import { connectionCapacity } from '../listener/capacity.ts';

export const maxWaiting = { 'blocking queries': 8192, 'event streams': 1024 } as const;
type Kind = keyof typeof maxWaiting;

/** For the whole process, as its open files are. */
const counts: Record<Kind, number> = { 'blocking queries': 0, 'event streams': 0 };
let share: number | undefined;

/**
 * Counts a request that holds its connection for long, so that such requests leave room for agents and other calls.
 * Gives the way to leave, which is to be called once.
 */
export function beginWaiting(kind: Kind): () => void {
  share ??= Math.floor(connectionCapacity() / 4);
  const limit = Math.min(maxWaiting[kind], share);
  if (counts[kind] >= limit) {
    const raise = limit < maxWaiting[kind] ? ", or raise the server's limit on open files" : '';
    throw new RoostError('unavailable', `This server has ${limit} ${kind} open, which is the limit.`, {
      hint: `Close some and try again${raise}.`,
    });
  }
  counts[kind] += 1;
  return () => {
    counts[kind] -= 1;
  };
}
