import type { Logger } from '@roost/shared/log';
import type { ServerClock } from '../time/server-clock.ts';
import type { Seat } from './seat.ts';
import type { Plan } from './settings.ts';

/** A server that listens, for the parts that make it one of several. */
export interface Host {
  readonly plan: Plan;
  /** The API's, also when the plan left it open. */
  readonly port: number;
  readonly url: string;
  readonly seat: Seat;
  readonly clock: ServerClock;
  readonly log: Logger;
  /** What else has a certificate to renew, for these names, along with the server's own. */
  readonly renewals: Set<(names: readonly string[]) => Promise<void>>;
}
