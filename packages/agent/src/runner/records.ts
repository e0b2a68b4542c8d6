import { allocationReportSchema } from '@roost/shared/allocation';
import { type Data, milliseconds, uuid, wholeNumber } from '@roost/shared/data';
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
  isCreated: v.boolean(),
  /** The latest start. Its exit has been accounted for once it has `finishedAtMs`, so none is counted twice. */
  run: v.optional(v.object({ startedAtMs: milliseconds, finishedAtMs: v.optional(milliseconds) })),
  restarts: wholeNumber,
  lastRestartAtMs: v.optional(milliseconds),
  /** The restart policy's current interval, and the attempts used in it. */
  interval: v.optional(v.object({ startedAtMs: milliseconds, attempts: wholeNumber })),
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

const allocationRecordSchema = v.object({
  id: uuid,
  /** Its job, group and index: two allocations with the same seat never run together. Absent for a stray. */
  seat: v.optional(v.string()),
  tasks: v.array(taskRecordSchema),
  verdict: allocationReportSchema.entries.verdict,
});
export type AllocationRecord = Data<typeof allocationRecordSchema>;

export const nodeStateSchema = v.object({
  /** Absent until a server has spoken. Nothing counts as a stray before then. */
  desired: v.optional(desiredSetSchema),
  allocations: v.array(allocationRecordSchema),
});
export type NodeState = Data<typeof nodeStateSchema>;
