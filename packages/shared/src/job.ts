import * as v from 'valibot';
import type { Data, Json, JsonPath } from './data.ts';
import type { Group } from './group.ts';
import type { Affinity, Constraint, Spread } from './placement.ts';

export type * from './group.ts';
export type * from './placement.ts';
export type * from './policies.ts';
export type * from './task.ts';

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
  readonly path: JsonPath;
  readonly value: Json;
}

export const jobTypeSchema = v.picklist(['service', 'system', 'batch', 'sysbatch']);
export type JobType = Data<typeof jobTypeSchema>;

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
