import * as v from 'valibot';
import { type Data, milliseconds, stringMap, wholeNumber } from './data.ts';
import { driverConfigSchema } from './driver-config.ts';
import { affinitySchema, constraintSchema } from './placement.ts';
import { restartPolicySchema } from './policies.ts';
import { probeSchema, serviceSchema } from './service.ts';
import {
  artifactSchema,
  carriedFileSchema,
  identitySchema,
  templateSchema,
  variableFilesSchema,
  volumeMountSchema,
} from './task-files.ts';

/** One step in building a task's environment. A `path` names a stored variable in the job's namespace. */
const envSourceSchema = v.variant('kind', [
  /** `$(NAME)` in the value stands for an earlier entry. */
  v.object({ kind: v.literal('value'), name: v.string(), value: v.string() }),
  /** Text with runtime names in it, such as `${node.unique.name}`. */
  v.object({ kind: v.literal('runtime'), name: v.string(), value: v.string() }),
  v.object({ kind: v.literal('item'), name: v.string(), path: v.string(), key: v.string(), isOptional: v.boolean() }),
  v.object({ kind: v.literal('items'), prefix: v.string(), path: v.string(), isOptional: v.boolean() }),
  /** `NAME_SERVICE_HOST`, `NAME_SERVICE_PORT` and their kin, for every frontend in the namespace. */
  v.object({ kind: v.literal('frontends') }),
]);
export type EnvSource = Data<typeof envSourceSchema>;

const lifecycleSchema = v.object({
  hook: v.picklist(['prestart', 'poststart', 'poststop']),
  isSidecar: v.boolean(),
  /** Prestart tasks of a lower order go first: each has succeeded, or as a sidecar has started. Absent is 0. */
  order: v.optional(wholeNumber),
});
export type Lifecycle = Data<typeof lifecycleSchema>;

export const taskSchema = v.object({
  name: v.string(),
  config: driverConfigSchema,
  user: v.optional(v.string()),
  env: stringMap,
  meta: stringMap,
  constraints: v.array(constraintSchema),
  /** `memoryMiB` is set aside for it, and it may use up to `memoryMaxMiB`, where 0 is no limit. */
  resources: v.object({ cpuMhz: wholeNumber, memoryMiB: wholeNumber, memoryMaxMiB: v.optional(wholeNumber) }),
  templates: v.optional(v.array(templateSchema)),
  artifacts: v.optional(v.array(artifactSchema)),
  volumeMounts: v.optional(v.array(volumeMountSchema)),
  files: v.optional(v.array(carriedFileSchema)),
  variableFiles: v.optional(v.array(variableFilesSchema)),
  identity: v.optional(identitySchema),
  /** The group's restart block with the task's merged over it. */
  restart: restartPolicySchema,
  /** Absent for the driver's own choice. */
  killSignal: v.optional(v.string()),
  killTimeoutMs: milliseconds,
  logs: v.object({ isEnabled: v.boolean(), maxFiles: wholeNumber, maxFileSizeMiB: wholeNumber }),
  services: v.array(serviceSchema),
  affinities: v.optional(v.array(affinitySchema)),
  /** Absent for a main task. */
  lifecycle: v.optional(lifecycleSchema),
  /** When it ends, the group's other tasks are stopped. */
  isLeader: v.optional(v.boolean()),
  /** Between leaving the catalog and the kill signal. */
  shutdownDelayMs: v.optional(milliseconds),
  /** Where in the task's local folder a dispatched job's payload goes. */
  payloadFile: v.optional(v.string()),
  /** Applied in order, after `env`. */
  envSources: v.optional(v.array(envSourceSchema)),
  /**
   * With `references`, its config and probes keep `${…}` as text, and `$(NAME)` in a command stands for a variable.
   * With `none`, its env, config, user and probes are all plain text.
   */
  expansion: v.optional(v.picklist(['references', 'none'])),
  /** Readiness counts as a check. A failed liveness or startup probe restarts the task; startup holds the others off. */
  probes: v.optional(
    v.object({
      readiness: v.optional(probeSchema),
      liveness: v.optional(probeSchema),
      startup: v.optional(probeSchema),
    }),
  ),
});
export type Task = Data<typeof taskSchema>;
