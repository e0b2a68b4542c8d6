import * as v from 'valibot';
import { type Data, milliseconds, portNumber, portProtocol, stringMap, strings, uuid, wholeNumber } from './data.ts';
import { frontendLinkSchema } from './frontend.ts';
import { groupSchema } from './group.ts';
import { jobTypeSchema } from './job.ts';

const assignedPortSchema = v.object({
  label: v.string(),
  hostPort: portNumber,
  to: v.optional(portNumber),
  /** That of its host network. Absent for the node's own. */
  address: v.optional(v.string()),
  /** Absent for both. */
  protocol: v.optional(portProtocol),
});
export type AssignedPort = Data<typeof assignedPortSchema>;

/** One allocation as the server wants it: all that an agent needs to run it with no server. */
export const assignmentSchema = v.object({
  id: uuid,
  /** `prepare`: pull and create, then report `prepared` and wait. `run`: prepare if need be, then start. */
  intent: v.picklist(['prepare', 'run']),
  /** Allocations on this node whose tasks must have exited before this one's start. */
  startAfter: v.array(uuid),
  job: v.object({
    namespace: v.string(),
    id: v.string(),
    name: v.string(),
    type: jobTypeSchema,
    version: wholeNumber,
    meta: stringMap,
    parentId: v.optional(v.string()),
    payloadBase64: v.optional(v.string()),
  }),
  /** After an update in place this changes under the same id, in ways that need no restart. */
  group: groupSchema,
  /** The node as constraints see it, where labels make that differ from its agent's config. */
  node: v.optional(v.object({ meta: stringMap, pool: v.string() })),
  index: wholeNumber,
  ports: v.array(assignedPortSchema),
  /** Image as written, after interpolation, to the `sha256:…` registry digest that this version must use. */
  digests: stringMap,
  /** Images that the node must not collect, since the job or a revert of it needs them. */
  keptImages: v.optional(strings),
  /** Ask the registry about every image that has no digest yet, even when the node has its tag. */
  resolvesTags: v.boolean(),
  /** Health is judged once for each value of this. An update in place raises it. */
  trial: wholeNumber,
  /** The stored variables that its tasks name, by path. One that does not exist is absent. */
  variables: v.optional(v.array(v.object({ path: v.string(), items: stringMap }))),
  /** The token of each task that has an identity block. */
  tokens: v.optional(v.array(v.object({ task: v.string(), token: v.string() }))),
  /** Present when a task's environment asks for them. */
  frontends: v.optional(v.array(frontendLinkSchema)),
});
export type Assignment = Data<typeof assignmentSchema>;

export const maxEventsPerTask = 10;
export const maxMessageLength = 2048;
const message = v.pipe(v.string(), v.maxLength(maxMessageLength));

const taskEventSchema = v.object({
  /** Nomad's name for it, such as `Started`, `Terminated`, `Restarting` or `Driver Failure`. */
  type: message,
  atMs: milliseconds,
  message,
  exitCode: v.optional(v.number()),
});
export type TaskEvent = Data<typeof taskEventSchema>;

const taskReportSchema = v.object({
  name: v.string(),
  state: v.picklist(['pending', 'running', 'dead']),
  hasFailed: v.boolean(),
  restarts: wholeNumber,
  startedAtMs: v.optional(milliseconds),
  finishedAtMs: v.optional(milliseconds),
  lastRestartAtMs: v.optional(milliseconds),
  events: v.pipe(v.array(taskEventSchema), v.maxLength(maxEventsPerTask)),
});
export type TaskReport = Data<typeof taskReportSchema>;

const checkReportSchema = v.object({
  name: v.string(),
  service: v.string(),
  task: v.optional(v.string()),
  status: v.picklist(['pending', 'passing', 'failing']),
  /** Why it fails. Kept as it was when the status last changed, so that a steady check sends nothing. */
  output: message,
});
export type CheckReport = Data<typeof checkReportSchema>;

/** A service block with its runtime names filled in, while its task runs. */
const serviceReportSchema = v.object({
  name: v.string(),
  task: v.optional(v.string()),
  address: v.string(),
  port: wholeNumber,
  tags: strings,
  meta: stringMap,
  canaryTags: v.optional(strings),
  canaryMeta: v.optional(stringMap),
  /** All of its own checks pass. */
  isHealthy: v.boolean(),
});
export type ServiceReport = Data<typeof serviceReportSchema>;

/** One allocation as its agent sees it. Each report replaces the last, and is sent only when it differs. */
export const allocationReportSchema = v.object({
  id: uuid,
  /** `complete` and `failed` are final, and mean that every task has exited. */
  phase: v.picklist(['preparing', 'prepared', 'running', 'complete', 'failed']),
  /** Why it failed, or what it is waiting for. */
  reason: v.optional(message),
  /** The registry digests of the images that it was prepared with, keyed as in its assignment. */
  digests: stringMap,
  /** Every long-running task is up, and every check that counts passes. */
  isPassing: v.boolean(),
  verdict: v.optional(v.object({ trial: wholeNumber, isHealthy: v.boolean(), reason: v.optional(message) })),
  /** A task has used up its restarts since this trial began. It stays when the task runs again. */
  exhaustion: v.optional(v.object({ trial: wholeNumber, reason: message })),
  tasks: v.array(taskReportSchema),
  checks: v.array(checkReportSchema),
  services: v.optional(v.array(serviceReportSchema)),
});
export type AllocationReport = Data<typeof allocationReportSchema>;
export type Phase = AllocationReport['phase'];

export function isFinal(phase: Phase): boolean {
  return phase === 'complete' || phase === 'failed';
}
