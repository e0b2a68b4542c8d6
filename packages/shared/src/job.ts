import * as v from 'valibot';
import { type Data, type Json, milliseconds, portNumber, stringMap, strings, wholeNumber } from './data.ts';
import { driverConfigSchema } from './driver-config.ts';
import { probeSchema, serviceSchema } from './service.ts';
import {
  artifactSchema,
  carriedFileSchema,
  groupVolumeSchema,
  identitySchema,
  templateSchema,
  variableFilesSchema,
  volumeMountSchema,
} from './task-files.ts';

/** What a user asked for, with every default filled in. */
export interface Job {
  readonly namespace: string;
  readonly id: string;
  readonly name: string;
  readonly type: JobType;
  readonly priority: number;
  /** Names or patterns with `*`. */
  readonly datacenters: readonly string[];
  /** `all` matches every pool. */
  readonly nodePool: string;
  readonly meta: Readonly<Record<string, string>>;
  readonly constraints: readonly Constraint[];
  readonly affinities?: readonly Affinity[];
  /** Each applies to every group by itself. */
  readonly spreads?: readonly Spread[];
  /** A periodic or parameterized job runs nothing itself. It is the pattern for the jobs that it launches. */
  readonly periodic?: Periodic;
  readonly parameterized?: Parameterized;
  /** On a launched job: the id of its pattern, and what `job dispatch` gave it. */
  readonly parentId?: string;
  readonly payloadBase64?: string;
  readonly idempotencyToken?: string;
  /** How many revisions to keep besides the current one. Absent for the server's default. */
  readonly revisionHistoryLimit?: number;
  /** Secrets that were filled in, to be hidden wherever they stand in it. */
  readonly sensitive?: readonly string[];
  readonly groups: readonly Group[];
  readonly keptFields: readonly KeptField[];
}

export interface Periodic {
  readonly isEnabled: boolean;
  readonly crons: readonly string[];
  readonly timeZone: string;
  readonly prohibitsOverlap: boolean;
}

export interface Parameterized {
  readonly payload: 'optional' | 'required' | 'forbidden';
  readonly requiredMeta: readonly string[];
  readonly optionalMeta: readonly string[];
}

/** A setting that Roost does not act on. It is stored so that `job inspect` gives back all that was submitted. */
export interface KeptField {
  readonly path: readonly (string | number)[];
  readonly value: Json;
}

export const jobTypeSchema = v.picklist(['service', 'system', 'batch', 'sysbatch']);
export type JobType = Data<typeof jobTypeSchema>;

export const constraintOperators = [
  '=',
  '==',
  'is',
  '!=',
  'not',
  '<',
  '<=',
  '>',
  '>=',
  'regexp',
  'set_contains',
  'set_contains_all',
  'set_contains_any',
  'version',
  'semver',
  'is_set',
  'is_not_set',
  'distinct_hosts',
  'distinct_property',
] as const;

const constraintSchema = v.object({
  attribute: v.string(),
  operator: v.picklist(constraintOperators),
  value: v.string(),
});
export type Constraint = Data<typeof constraintSchema>;

/** A constraint that only draws work to a node, or with a negative weight pushes it away. -100 to 100. */
const affinitySchema = v.object({ ...constraintSchema.entries, weight: v.number() });
export type Affinity = Data<typeof affinitySchema>;

const spreadSchema = v.object({
  attribute: v.string(),
  weight: wholeNumber,
  /** Empty for an even spread. Values that are not named, or `*`, share what is left of 100%. */
  targets: v.array(v.object({ value: v.string(), percent: wholeNumber })),
});
export type Spread = Data<typeof spreadSchema>;

/** A number of allocations, or a percentage of the group's count. */
const quantitySchema = v.object({ amount: wholeNumber, unit: v.picklist(['count', 'percent']) });
export type Quantity = Data<typeof quantitySchema>;

const updatePolicySchema = v.object({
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

const restartPolicySchema = v.object({
  attempts: wholeNumber,
  intervalMs: milliseconds,
  delayMs: milliseconds,
  mode: v.picklist(['fail', 'delay']),
  /** The delay doubles with each restart in a row, up to this. Absent for a constant delay. */
  maxDelayMs: v.optional(milliseconds),
});
export type RestartPolicy = Data<typeof restartPolicySchema>;

const reschedulePolicySchema = v.object({
  isUnlimited: v.boolean(),
  attempts: wholeNumber,
  intervalMs: milliseconds,
  delayMs: milliseconds,
  delayFunction: v.picklist(['constant', 'exponential', 'fibonacci']),
  /** 0 is no limit. */
  maxDelayMs: milliseconds,
});
export type ReschedulePolicy = Data<typeof reschedulePolicySchema>;

const migratePolicySchema = v.object({
  maxParallel: wholeNumber,
  healthCheck: v.picklist(['checks', 'task_states']),
  minHealthyTimeMs: milliseconds,
  healthyDeadlineMs: milliseconds,
});
export type MigratePolicy = Data<typeof migratePolicySchema>;

const disconnectPolicySchema = v.object({
  /** How long an allocation on a node that is down may still come back. */
  lostAfterMs: milliseconds,
  replaces: v.boolean(),
  reconcile: v.picklist(['best_score', 'keep_original', 'keep_replacement', 'longest_running']),
  /** The agent stops the allocation once it has been without a server for this long. */
  stopOnAgentAfterMs: v.optional(milliseconds),
});
export type DisconnectPolicy = Data<typeof disconnectPolicySchema>;

const portSchema = v.object({
  label: v.string(),
  /** Absent for a port that the scheduler chooses. */
  static: v.optional(portNumber),
  /** The port inside the container. Absent when it is the same as on the host. */
  to: v.optional(portNumber),
  /** One of the networks that an agent's config names. Absent for the node's own address. */
  hostNetwork: v.optional(v.string()),
  /** An address of the host to publish on, such as 127.0.0.1, or 0.0.0.0 for all of them. */
  address: v.optional(v.string()),
  /** Absent for both. */
  protocol: v.optional(v.picklist(['tcp', 'udp'])),
});
export type Port = Data<typeof portSchema>;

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

const taskSchema = v.object({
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

const anchorSchema = v.object({
  name: v.string(),
  /**
   * The lasting volumes and folders that go with it. With any, it is remembered after its jobs are gone and never
   * moves by itself, and its first node is the one that has those volumes already, if one does.
   */
  volumes: strings,
});
export type Anchor = Data<typeof anchorSchema>;

const dependencySchema = v.object({
  group: v.string(),
  condition: v.picklist(['started', 'healthy', 'completed']),
  /** It starts all the same if that group has failed. */
  isOptional: v.boolean(),
});
export type Dependency = Data<typeof dependencySchema>;

export const groupSchema = v.object({
  name: v.string(),
  /** A system job's group runs once on each node, or not at all with a count of 0. */
  count: wholeNumber,
  meta: stringMap,
  constraints: v.array(constraintSchema),
  /** The job's update block with the group's merged over it. */
  update: updatePolicySchema,
  ports: v.array(portSchema),
  services: v.array(serviceSchema),
  tasks: v.array(taskSchema),
  affinities: v.optional(v.array(affinitySchema)),
  spreads: v.optional(v.array(spreadSchema)),
  /** Present in service and batch jobs. */
  reschedule: v.optional(reschedulePolicySchema),
  /** Present in service jobs. */
  migrate: v.optional(migratePolicySchema),
  disconnect: v.optional(disconnectPolicySchema),
  /** Its tasks share a network of their own, which publishes all of `ports`. Absent when each task has its own. */
  networkMode: v.optional(v.picklist(['bridge', 'none'])),
  /** `alloc/data` and each task's `local` pass from an allocation to its replacement, which keeps it on its node. */
  hasStickyDisk: v.optional(v.boolean()),
  shutdownDelayMs: v.optional(milliseconds),
  volumes: v.optional(v.array(groupVolumeSchema)),
  /** For every container of the group that does not set its own. */
  dns: v.optional(v.object({ servers: strings, searches: strings, options: strings })),
  /** In the group's shared network. */
  hostname: v.optional(v.string()),
  /** Groups of a namespace, in any job, that name one anchor run on one node. Each is still replaced by itself. */
  anchors: v.optional(v.array(anchorSchema)),
  /** Other groups of the job. Its first start waits for them. */
  startsAfter: v.optional(v.array(dependencySchema)),
  /** In a service job: tasks that exit with 0 are done, and healthy, until the group changes. */
  mayComplete: v.optional(v.boolean()),
  /** What frontends select it by. */
  labels: v.optional(stringMap),
  /** Any text. Changing it replaces the containers, even when nothing else would. */
  rolloutKey: v.optional(v.string()),
});
export type Group = Data<typeof groupSchema>;

/** The text that a version was made from. */
export interface JobSource {
  readonly format: 'hcl2' | 'json' | 'kubernetes' | 'compose';
  readonly text: string;
  readonly variableFlags: Readonly<Record<string, string>>;
  /** The contents of the variable files. */
  readonly variables: string;
}

/** Names a job across namespaces. A namespace has no slash in it. */
export function jobKeyOf(namespace: string, jobId: string): string {
  return `${namespace}/${jobId}`;
}

export function partsOfJobKey(jobKey: string): { readonly namespace: string; readonly jobId: string } {
  const slash = jobKey.indexOf('/');
  return { namespace: jobKey.slice(0, slash), jobId: jobKey.slice(slash + 1) };
}

/** Its tasks are meant to end. */
export function isBatch(type: JobType): boolean {
  return type === 'batch' || type === 'sysbatch';
}

/** It runs once on each node. */
export function isSystem(type: JobType): boolean {
  return type === 'system' || type === 'sysbatch';
}

/** It runs nothing itself, and only launches other jobs. */
export function isPattern(job: Job): boolean {
  return job.periodic !== undefined || job.parameterized !== undefined;
}
