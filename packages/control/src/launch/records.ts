import type { Stamped } from '../state/stamped.ts';

/** When a periodic job last launched, under the job's key. */
export interface LaunchRecord extends Stamped {
  readonly launchedAtMs: number;
}
