import { allocationReportSchema, assignmentSchema } from '@roost/shared/allocation';
import { type Data, milliseconds, portNumber, stringMap, strings, uuid, wholeNumber } from '@roost/shared/data';
import { desiredSetSchema } from '@roost/shared/protocol';
import * as v from 'valibot';

/** All that a task needs to carry on after a restart of the agent or the host. */
const taskRecordSchema = v.object({
  name: v.string(),
  driver: v.picklist(['docker', 'raw_exec']),
  fetched: v.optional(
    v.object({
      image: v.optional(v.string()),
      /** The digest that was asked for, which an engine may know under another. */
      pinnedDigest: v.optional(v.string()),
      digest: v.optional(v.string()),
      imageId: v.optional(v.string()),
    }),
  ),
  /** The files that travel with its job are in place, and are the task's own from then on. */
  hasCarriedFiles: v.optional(v.boolean()),
  /** The files that were written from variables. */
  variablePaths: v.optional(strings),
  /** How many of its artifacts are in place. */
  artifacts: v.optional(wholeNumber),
  /** What its templates added to the environment of its latest or next run. */
  templateEnv: v.optional(stringMap),
  /** It counts as prepared without being created, since its templates need what comes once its allocation starts. */
  isDeferred: v.optional(v.boolean()),
  isCreated: v.boolean(),
  /** The latest start. Its exit has been accounted for once it has `finishedAtMs`, so none is counted twice. */
  run: v.optional(
    v.object({
      startedAtMs: milliseconds,
      finishedAtMs: v.optional(milliseconds),
      /** When its startup probe passed. */
      startedUpAtMs: v.optional(milliseconds),
      /** This run is to be stopped and the task started again. It is out of the catalog from then on. */
      killReason: v.optional(v.string()),
      /** When that was decided, which the shutdown delays count from. */
      killOrderedAtMs: v.optional(milliseconds),
      /** An operator or a template asked for it, so it is no failure and uses no restart attempt. */
      isExcused: v.optional(v.boolean()),
    }),
  ),
  /** It was meant to end, and has succeeded. */
  isDone: v.optional(v.boolean()),
  /** Its host or engine has restarted since it ran, and its allocation has not yet gone back to its hooks. */
  wasInterrupted: v.optional(v.boolean()),
  /** It waits for its turn as if it had never run. */
  isRewound: v.optional(v.boolean()),
  restarts: wholeNumber,
  lastRestartAtMs: v.optional(milliseconds),
  /** The restart policy's current interval, and the attempts used in it. */
  interval: v.optional(v.object({ startedAtMs: milliseconds, attempts: wholeNumber })),
  /** Restarts since the last long run, for a delay that doubles. */
  restartsInARow: v.optional(wholeNumber),
  /** Tries beyond the restart policy, made while no server could be reached. */
  offlineRetries: wholeNumber,
  retry: v.optional(
    v.object({
      atMs: milliseconds,
      delayMs: milliseconds,
      cause: v.string(),
      hasUsedUpRestarts: v.boolean(),
    }),
  ),
  /** Why the task will not be tried again. */
  failure: v.optional(v.string()),
  /** It was told to stop, and does not run. */
  isStopped: v.boolean(),
  events: allocationReportSchema.entries.tasks.item.entries.events,
});
export type TaskRecord = Data<typeof taskRecordSchema>;

const endingRecordSchema = v.object({
  /** When it began to end, which the shutdown delays count from. */
  sinceMs: v.optional(milliseconds),
  offlineSinceMs: v.optional(milliseconds),
  abandonment: v.optional(v.string()),
});
export type EndingRecord = Data<typeof endingRecordSchema>;

const holdingsRecordSchema = v.object({
  hasNetwork: v.optional(v.boolean()),
  disk: v.optional(v.picklist(['claiming', 'held', 'parking', 'parked'])),
});
export type HoldingsRecord = Data<typeof holdingsRecordSchema>;

const allocationRecordSchema = v.object({
  id: uuid,
  /** Its job, group and index: it waits for any other in its seat that is no longer assigned. Absent for a stray. */
  seat: v.optional(v.string()),
  /** Kept past its assignment, since whoever gets one of them next must wait for it too. */
  hostPorts: v.optional(v.array(portNumber)),
  tasks: v.array(taskRecordSchema),
  verdict: allocationReportSchema.entries.verdict,
  exhaustion: allocationReportSchema.entries.exhaustion,
  /** The keys of the checks that last passed. */
  passingChecks: v.optional(strings),
  /** Kept while its stop needs more than a kill signal. */
  assignment: v.optional(assignmentSchema),
  ending: v.optional(endingRecordSchema),
  holdings: v.optional(holdingsRecordSchema),
});
export type AllocationRecord = Data<typeof allocationRecordSchema>;

export const nodeStateSchema = v.object({
  /** The host's boot in which this was stored. */
  bootId: v.optional(v.string()),
  /** Absent until a server has spoken. Nothing counts as a stray before then. */
  desired: v.optional(desiredSetSchema),
  allocations: v.array(allocationRecordSchema),
});
export type NodeState = Data<typeof nodeStateSchema>;
