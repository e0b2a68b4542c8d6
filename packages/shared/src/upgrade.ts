import * as v from 'valibot';
import { type Data, milliseconds, uuid } from './data.ts';

/** Where an agent whose turn it is gets the server's own program, as a tar.gz. */
export const programPath = '/v1/agent/program';
export const maxUpgradeTextLength = 4000;

export const sha256Schema = v.pipe(v.string(), v.regex(/^[\da-f]{64}$/));
const shortText = v.pipe(v.string(), v.maxLength(maxUpgradeTextLength));

/** Part of a desired set until the agent's facts show how it ended. */
export const upgradeOrderSchema = v.object({
  attemptId: uuid,
  version: v.string(),
  /** Of the tar inside the download. Absent for a version that the node has kept. */
  sha256: v.optional(sha256Schema),
});
export type UpgradeOrder = Data<typeof upgradeOrderSchema>;

export const upgradeFailureSchema = v.object({ attemptId: uuid, reason: shortText, output: shortText });
export type UpgradeFailure = Data<typeof upgradeFailureSchema>;

/** What an agent that a pool can upgrade says of its own program. */
export const programFactsSchema = v.object({
  /** The other versions that it has on disk. */
  keptVersions: v.pipe(v.array(shortText), v.maxLength(10)),
  /** It may yet be replaced by the version before it. */
  isOnTrial: v.boolean(),
  /** The longest that it lets a trial last. */
  trialMs: milliseconds,
  failure: v.optional(upgradeFailureSchema),
});
export type ProgramFacts = Data<typeof programFactsSchema>;

/** 0.9.0 comes before 0.10.0-rc.2, and that before 0.10.0. What follows a plus sign does not count. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [partsOf(a), partsOf(b)];
  const at = left.findIndex((part, index) => part !== right[index]);
  return at < 0 ? 0 : (left[at] ?? '') < (right[at] ?? '') ? -1 : 1;
}

/** Padded, so that numbers sort as text. A tilde sorts after every name of a prerelease. */
function partsOf(version: string): readonly string[] {
  const [, release = '', prerelease = '~'] = /^([^+-]*)(?:-([^+]*))?/.exec(version) ?? [];
  return [release, prerelease].map((part) => part.replace(/\d+/g, (digits) => digits.padStart(16, '0')));
}
