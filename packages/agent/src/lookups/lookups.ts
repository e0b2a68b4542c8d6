import type { Answer, Lookup } from '@roost/shared/lookup';

/** What the cluster knows, kept up to date while anything here watches it, and from the disk while offline. */
export interface Lookups {
  /** `onChange` is called for each answer that differs from the last, and never from within this call. */
  watch(lookup: Lookup, onChange: () => void): Watch;
}

export interface Watch {
  /** Absent until the server, or the cache, has answered. */
  readonly answer: Answer | undefined;
  stop(): void;
}
