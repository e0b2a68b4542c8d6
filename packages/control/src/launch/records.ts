import type { Stamped } from '../state/stamped.ts';

/** How far a periodic job's schedule has been worked through, under the job's key. */
export interface LaunchRecord extends Stamped {
  /** Every launch up to this moment was made or skipped. */
  readonly doneUntilMs: number;
  /** The `createIndex` of the version whose schedule this is. */
  readonly versionIndex: number;
}
