import * as v from 'valibot';
import type { Data } from './data.ts';

const amount = v.pipe(v.number(), v.finite());

export const fileFactsSchema = v.object({
  name: v.string(),
  /** With the file's type in its upper bits, as stat gives it. */
  mode: amount,
  sizeBytes: amount,
  modifiedAtMs: amount,
});
export type FileFacts = Data<typeof fileFactsSchema>;

/** 100 is one whole core. */
const cpuShare = { userPercent: amount, systemPercent: amount };

export const taskUsageSchema = v.object({
  task: v.string(),
  ...cpuShare,
  residentBytes: amount,
  /** Only a container has these. */
  cgroup: v.optional(
    v.object({ cacheBytes: amount, usedBytes: amount, throttledPeriods: amount, throttledMs: amount }),
  ),
});
export type TaskUsage = Data<typeof taskUsageSchema>;

export const hostUsageSchema = v.object({
  uptimeMs: amount,
  cores: v.array(v.object(cpuShare)),
  memory: v.object({ totalBytes: amount, availableBytes: amount, freeBytes: amount }),
  /** The one that holds the allocations' folders. */
  disk: v.object({
    device: v.string(),
    mountPoint: v.string(),
    sizeBytes: amount,
    usedBytes: amount,
    availableBytes: amount,
    inodesUsedPercent: amount,
  }),
});
export type HostUsage = Data<typeof hostUsageSchema>;
