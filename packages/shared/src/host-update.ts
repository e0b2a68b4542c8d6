import * as v from 'valibot';
import { type Data, milliseconds, uuid, wholeNumber } from './data.ts';

const hostFileSchema = v.object({
  /** Absolute, and taken from the agent's root folder. */
  path: v.string(),
  contentBase64: v.string(),
  mode: wholeNumber,
  /** Names or numbers. Absent for the agent's own. */
  user: v.optional(v.string()),
  group: v.optional(v.string()),
});
export type HostFile = Data<typeof hostFileSchema>;

const hostUnitSchema = v.object({
  /** With its suffix, as in "chrony.service". */
  name: v.string(),
  /** Absent for a unit that the host has already. */
  content: v.optional(v.string()),
  dropIns: v.array(v.object({ name: v.string(), content: v.string() })),
  /** Absent leaves it as it is. */
  isEnabled: v.optional(v.boolean()),
  isMasked: v.optional(v.boolean()),
  /** Restarted by every update that does not reboot, so that it reads its files again. */
  restarts: v.boolean(),
});
export type HostUnit = Data<typeof hostUnitSchema>;

const hostCommandSchema = v.object({
  /** The host config that it comes from. */
  source: v.string(),
  /** For /bin/sh. */
  script: v.string(),
  timeoutMs: milliseconds,
});
export type HostCommand = Data<typeof hostCommandSchema>;

/** With `if-needed`, the host reboots when /run/reboot-required exists after the update commands. */
export const rebootPolicySchema = v.picklist(['never', 'if-needed', 'always']);
export type RebootPolicy = Data<typeof rebootPolicySchema>;

export function strongestOf(policies: readonly (RebootPolicy | undefined)[]): RebootPolicy {
  return (['always', 'if-needed'] as const).find((policy) => policies.includes(policy)) ?? 'never';
}

/** A pool's host configs, merged. Its hash covers all of this and nothing else. */
export const hostContentSchema = v.object({
  serial: wholeNumber,
  files: v.array(hostFileSchema),
  units: v.array(hostUnitSchema),
  updates: v.array(hostCommandSchema),
  verifications: v.array(hostCommandSchema),
  reboot: rebootPolicySchema,
});
export type HostContent = Data<typeof hostContentSchema>;

/** Part of a desired set from when the node is drained until the server has stored how it ended. */
export const hostOrderSchema = v.object({
  /** Each attempt has its own. An agent carries an attempt out once, to its end, with or without a server. */
  attemptId: uuid,
  hash: v.string(),
  content: hostContentSchema,
  /** Puts files and units back, and runs no update command. With `if-needed`, it reboots if the last update did. */
  isRollback: v.boolean(),
});
export type HostOrder = Data<typeof hostOrderSchema>;

export const maxHostOutputLength = 8192;

/** The agent's latest attempt. Sent after each welcome, and at each change. */
export const hostReportSchema = v.object({
  attemptId: uuid,
  /** The step under way, or the one that failed. */
  step: v.picklist(['apply', 'reboot', 'verify']),
  /** `failed` is said only once the previous files are back. */
  outcome: v.picklist(['pending', 'succeeded', 'failed']),
  /** Why it failed, or has yet to succeed, and the end of what the command printed. */
  output: v.pipe(v.string(), v.maxLength(maxHostOutputLength)),
});
export type HostReport = Data<typeof hostReportSchema>;
