import type { ErrorCode } from '../errors.ts';

/** The body of any failed request that accepts `errorMediaType`. */
export interface WireError extends WireNotice {
  readonly Code: ErrorCode | 'internal';
  readonly Others: readonly WireNotice[];
}

export interface WireNotice {
  /** Opens with `file:line:column: ` when it is about a spot in a job file. */
  readonly Message: string;
  /** Empty when there is none. */
  readonly Hint: string;
}
