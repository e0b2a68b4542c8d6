import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { type Data, milliseconds, wholeNumber } from '@roost/shared/data';
import { syncFolder } from '@roost/shared/durable-file';
import { hostContentSchema, hostReportSchema } from '@roost/shared/host-update';
import * as v from 'valibot';
import { openVersionedFile } from '../../state/versioned-file.ts';

const entrySchema = v.variant('kind', [
  /** `missingFolders` counts the folders above it that do not exist either. */
  v.object({ kind: v.literal('absent'), missingFolders: wholeNumber }),
  v.object({ kind: v.literal('link'), target: v.string() }),
  v.object({ kind: v.literal('file'), sha256: v.string(), mode: wholeNumber, uid: wholeNumber, gid: wholeNumber }),
]);
/** What is at a path. */
export type Entry = Data<typeof entrySchema>;

const pathsSchema = v.array(v.object({ path: v.string(), entry: entrySchema }));

const unitGoalSchema = v.object({
  name: v.string(),
  isEnabled: v.optional(v.boolean()),
  action: v.optional(v.picklist(['restart', 'stop'])),
});
export type UnitGoal = Data<typeof unitGoalSchema>;

const goalSchema = v.object({ paths: pathsSchema, units: v.array(unitGoalSchema) });
/** A state of the host. It says nothing of the way there, so it can be reached from wherever a crash left off. */
export type Goal = Data<typeof goalSchema>;

const unitPastSchema = v.object({
  name: v.string(),
  /** Absent behind a mask, which hides it. */
  wasEnabled: v.optional(v.boolean()),
  wasActive: v.boolean(),
  isSwitched: v.boolean(),
  isRestarted: v.boolean(),
});
/** How a unit was, and what is done to it since. */
export type UnitPast = Data<typeof unitPastSchema>;

/** What the host had before a config first named each path and unit. */
const originalsSchema = v.object({ paths: pathsSchema, units: v.array(unitPastSchema) });

const planSchema = v.object({
  ...v.pick(hostContentSchema, ['updates', 'verifications', 'reboot']).entries,
  forward: goalSchema,
  back: goalSchema,
  /** They replace the journal's once the attempt has succeeded. */
  originals: originalsSchema,
});
export type Plan = Data<typeof planSchema>;

const workSchema = v.object({
  plan: planSchema,
  /** How often the present step has been begun. */
  starts: wholeNumber,
  /** The boot in which the reboot was asked for. */
  bootId: v.optional(v.string()),
  /** Once set, the only way on is back. */
  failure: v.optional(v.string()),
  /** The previous files are back since this boot, and the host has yet to boot with them. */
  restored: v.optional(v.object({ bootId: v.string(), unitProblems: v.string() })),
});
export type Work = Data<typeof workSchema>;

const runningSchema = v.object({
  pid: wholeNumber,
  startTicks: wholeNumber,
  /** The kernel's, whatever `boot_id_file` says: it tells whether the pid still means anything. */
  kernelBootId: v.string(),
  startedAtMs: milliseconds,
  timeoutMs: milliseconds,
});

const recordSchema = v.object({
  /** The root folder that the paths below are in. */
  root: v.optional(v.string()),
  originals: originalsSchema,
  /** The last attempt that succeeded rebooted the host. */
  hasRebooted: v.optional(v.boolean()),
  report: v.optional(hostReportSchema),
  /** Present while the report is pending. */
  work: v.optional(workSchema),
  running: v.optional(runningSchema),
});
export type JournalRecord = Data<typeof recordSchema>;

export interface Journal {
  /** Never ahead of the disk. */
  current(): JournalRecord;
  record(change: Partial<JournalRecord>): Promise<void>;
}

export async function openJournal(folder: string): Promise<Journal> {
  await mkdir(path.join(folder, 'contents'), { recursive: true, mode: 0o700 });
  await syncFolder(folder);
  await syncFolder(path.dirname(folder));
  const hint = "Restore it, or delete it to make the host's present files count as its originals.";
  const file = await openVersionedFile<JournalRecord>(path.join(folder, 'journal.json'), recordSchema, hint);
  let current = file.initial ?? { originals: { paths: [], units: [] } };
  return {
    current: () => current,
    async record(change): Promise<void> {
      // Whatever is recorded after a command has started is recorded after it has ended.
      const next = { ...current, running: undefined, ...change };
      await file.write(next);
      current = next;
    },
  };
}
