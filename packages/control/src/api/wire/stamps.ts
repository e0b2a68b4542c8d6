import type { Indexed } from '@roost/shared/wire/common';
import type { Stamped } from '../../state/stamped.ts';

export function wireIndexes({ createIndex, modifyIndex }: Stamped): Indexed {
  return { CreateIndex: createIndex, ModifyIndex: modifyIndex };
}

/** Go reads these as integers, and refuses a fraction. */
export function nanoseconds(ms: number): number {
  return Math.round(ms * 1e6);
}

export function wireDate(atMs: number | undefined): string | null {
  return atMs === undefined ? null : new Date(atMs).toJSON();
}
