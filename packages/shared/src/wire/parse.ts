import type { WireNotice } from './error.ts';
import type { WireJobSpec } from './job.ts';

/** Ours. What PUT /v1/jobs/parse answers when asked to `Check`. Places are in `input.hcl` or `variables.hcl`. */
export interface WireCheckedJob {
  /** As written, with no defaults filled in. */
  readonly Job: WireJobSpec;
  readonly ID: string;
  /** Empty when the file names none. */
  readonly Namespace: string;
  readonly Format: 'hcl2' | 'json';
  readonly Notices: readonly WireNotice[];
}
