/** Where a server's records last. It knows nothing of what they mean. */
export interface Store {
  /** Reads all that is committed. Called before the first write, and again after any that did not commit. */
  load(): Promise<Commit>;
  /**
   * Makes one transaction durable, whole or not at all. Writes commit in the order of the calls, and those that
   * overlap share one trip to the disk. Once one has not committed, none does until the next `load`. Never rejects.
   */
  write(commit: Commit): Promise<Outcome>;
  /** For a store on a local disk, once it is loaded: why a write like the last that failed would fail again. */
  findObstacle?(): Promise<Obstacle | undefined>;
  /** Waits for the writes under way. */
  close(): Promise<void>;
}

export interface Commit {
  /** One more than the previous commit's. A store that was never written loads as 0. */
  readonly index: number;
  /** The previous commit's index, when a restore raises the index by more than one. */
  readonly afterIndex?: number;
  readonly entries: readonly Entry[];
}

export interface Entry {
  readonly table: string;
  readonly key: string;
  /** Plain JSON that nobody alters. Absent to delete the record. */
  readonly value?: object;
}

export type Outcome =
  | { readonly kind: 'committed' }
  | ({ readonly kind: 'refused' } & Obstacle)
  /** It may or may not be there after the next `load`. */
  | ({ readonly kind: 'unknown' } & Obstacle);

export interface Obstacle {
  readonly reason: string;
  /** What the operator can do about it, as a sentence. */
  readonly fix?: string;
}
