import * as v from 'valibot';
import { type Data, milliseconds, wholeNumber } from './data.ts';

/** A number of allocations, or a percentage of the group's count. */
const quantitySchema = v.object({ amount: wholeNumber, unit: v.picklist(['count', 'percent']) });
export type Quantity = Data<typeof quantitySchema>;

/** As a file writes it: 2, or "25%". */
export function writtenQuantity({ amount, unit }: Quantity): number | string {
  return unit === 'percent' ? `${amount}%` : amount;
}

export const updatePolicySchema = v.object({
  /** 0 replaces everything at once, with no deployment. */
  maxParallel: wholeNumber,
  /** A percentage of the feasible nodes in a system job, and a count in a service job. */
  canary: wholeNumber,
  healthCheck: v.picklist(['checks', 'task_states', 'manual']),
  minHealthyTimeMs: milliseconds,
  healthyDeadlineMs: milliseconds,
  /** 0 is no deadline. */
  progressDeadlineMs: milliseconds,
  autoPromote: v.boolean(),
  autoRevert: v.boolean(),
  /** What a node that first registers before promotion runs meanwhile. */
  newNodes: v.picklist(['wait', 'stable']),
  /** Service jobs. Absent is 0. */
  maxSurge: v.optional(quantitySchema),
  /** Absent is `maxParallel`, or 0 beside a `maxSurge`. In a system job it takes the place of `maxParallel`. */
  maxUnavailable: v.optional(quantitySchema),
  /** Service jobs: stop every old allocation before any new one starts. */
  recreates: v.optional(v.boolean()),
  /** Lets two versions write to one named volume at once. */
  sharesVolumes: v.optional(v.boolean()),
});
export type UpdatePolicy = Data<typeof updatePolicySchema>;

export const restartPolicySchema = v.object({
  attempts: wholeNumber,
  intervalMs: milliseconds,
  delayMs: milliseconds,
  mode: v.picklist(['fail', 'delay']),
  /** The delay doubles with each restart in a row, up to this. Absent for a constant delay. */
  maxDelayMs: v.optional(milliseconds),
});
export type RestartPolicy = Data<typeof restartPolicySchema>;

export const reschedulePolicySchema = v.object({
  isUnlimited: v.boolean(),
  attempts: wholeNumber,
  intervalMs: milliseconds,
  delayMs: milliseconds,
  delayFunction: v.picklist(['constant', 'exponential', 'fibonacci']),
  /** 0 is no limit. */
  maxDelayMs: milliseconds,
});
export type ReschedulePolicy = Data<typeof reschedulePolicySchema>;

export const migratePolicySchema = v.object({
  maxParallel: wholeNumber,
  healthCheck: v.picklist(['checks', 'task_states']),
  minHealthyTimeMs: milliseconds,
  healthyDeadlineMs: milliseconds,
});
export type MigratePolicy = Data<typeof migratePolicySchema>;

export const disconnectPolicySchema = v.object({
  /** How long an allocation on a node that is down may still come back. */
  lostAfterMs: milliseconds,
  replaces: v.boolean(),
  reconcile: v.picklist(['best_score', 'keep_original', 'keep_replacement', 'longest_running']),
  /** The agent stops the allocation once it has been without a server for this long. */
  stopOnAgentAfterMs: v.optional(milliseconds),
});
export type DisconnectPolicy = Data<typeof disconnectPolicySchema>;
