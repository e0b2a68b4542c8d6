import type { Change } from '../state/changes.ts';

/** All that a decision may know beyond the state. */
export interface Context {
  readonly nowMs: number;
  /** When this server began to lead. Its own absence is not held against a rollout. */
  readonly leadingSinceMs: number;
  newId(): string;
}

export interface Decision {
  readonly changes: readonly Change[];
  readonly wakes?: readonly Wake[];
}

/** When to reconcile a job again even though nothing has changed. */
export interface Wake {
  readonly jobKey: string;
  /** A node's id, or `all` of them, or `none` for the job's deployment alone. */
  readonly scope: string;
  readonly atMs: number;
}

/** The nodes on which something may have changed for a job. */
export type Scope = ReadonlySet<string> | 'all';
