import * as v from 'valibot';
import { type Data, type Json, milliseconds, portNumber, stringMap, strings, wholeNumber } from './data.ts';
import { driverConfigSchema } from './driver-config.ts';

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
  readonly groups: readonly Group[];
  readonly keptFields: readonly KeptField[];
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
});
export type UpdatePolicy = Data<typeof updatePolicySchema>;

const restartPolicySchema = v.object({
  attempts: wholeNumber,
  intervalMs: milliseconds,
  delayMs: milliseconds,
  mode: v.picklist(['fail', 'delay']),
});
export type RestartPolicy = Data<typeof restartPolicySchema>;

const portSchema = v.object({
  label: v.string(),
  /** Absent for a port that the scheduler chooses. */
  static: v.optional(portNumber),
  /** The port inside the container. Absent when it is the same as on the host. */
  to: v.optional(portNumber),
});
export type Port = Data<typeof portSchema>;

const checkBasics = {
  name: v.string(),
  /** A port's label or a number. Empty for the service's port. */
  port: v.string(),
  addressMode: v.picklist(['auto', 'host', 'driver', 'alloc']),
  intervalMs: milliseconds,
  timeoutMs: milliseconds,
  /** `ignore` keeps the check out of a deployment's verdict. */
  onUpdate: v.picklist(['require_healthy', 'ignore_warnings', 'ignore']),
};

const checkSchema = v.variant('type', [
  v.object({ type: v.literal('tcp'), ...checkBasics }),
  v.object({
    type: v.literal('http'),
    ...checkBasics,
    protocol: v.picklist(['http', 'https']),
    method: v.string(),
    path: v.string(),
    headers: v.array(v.object({ name: v.string(), values: strings })),
    body: v.string(),
    tlsSkipVerify: v.boolean(),
    tlsServerName: v.string(),
  }),
]);
export type Check = Data<typeof checkSchema>;

const serviceSchema = v.object({
  name: v.string(),
  /** A port's label or a number, or empty. */
  port: v.string(),
  addressMode: v.picklist(['auto', 'host', 'driver', 'alloc']),
  checks: v.array(checkSchema),
});
export type Service = Data<typeof serviceSchema>;

const taskSchema = v.object({
  name: v.string(),
  config: driverConfigSchema,
  user: v.optional(v.string()),
  env: stringMap,
  meta: stringMap,
  constraints: v.array(constraintSchema),
  resources: v.object({ cpuMhz: wholeNumber, memoryMiB: wholeNumber }),
  /** The group's restart block with the task's merged over it. */
  restart: restartPolicySchema,
  /** Absent for the driver's own choice. */
  killSignal: v.optional(v.string()),
  killTimeoutMs: milliseconds,
  logs: v.object({ isEnabled: v.boolean(), maxFiles: wholeNumber, maxFileSizeMiB: wholeNumber }),
  services: v.array(serviceSchema),
});
export type Task = Data<typeof taskSchema>;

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
});
export type Group = Data<typeof groupSchema>;

/** The text that a version was made from. */
export interface JobSource {
  readonly format: 'hcl2' | 'json';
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
