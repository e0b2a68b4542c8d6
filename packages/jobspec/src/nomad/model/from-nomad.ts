import type { JsonObject } from '@roost/shared/data';
import { type Notice, RoostError } from '@roost/shared/errors';
import { type Job, jobTypeSchema } from '@roost/shared/job';
import { maxSensitiveValues, quotingNone } from '../../hide-in-job.ts';
import { nonEmpty, withoutUndefined } from '../../optional.ts';
import { Block } from './block.ts';
import { checkCarriedSize } from './carried-files.ts';
import { readConstraints } from './constraints.ts';
import { Findings, type PlaceOf } from './findings.ts';
import { readGroup } from './group.ts';
import { isObject } from './json-values.ts';
import { readLaunching } from './launching.ts';
import { limits } from './limits.ts';
import { checkName } from './names.ts';
import { readUpdate } from './policies.ts';
import { readAffinities, readSpreads } from './preferences.ts';
import { readMigrate, readReschedule } from './replacement.ts';
import { checkStartOrder } from './start-order.ts';
import { jobRules } from './unused-fields.ts';

export interface FromNomadOptions {
  /** For a job that names none. */
  readonly namespace?: string;
  /** Paths start inside the job, as in `['TaskGroups', 0, 'Count']`. */
  readonly placeOf?: PlaceOf;
}

/**
 * Checks an untrusted job in Nomad's JSON form, bare or inside `{ "Job": ... }`, and fills in its defaults.
 * Throws one error with all its problems.
 */
export function jobFromNomad(json: unknown, options: FromNomadOptions = {}): { job: Job; notices: Notice[] } {
  const { job, findings } = examineJob(json, options);
  return quotingNone(
    () => job.sensitive ?? [],
    () => {
      findings.throwProblems();
      return { job, notices: findings.notices() };
    },
  );
}

/** A job with problems has stand-ins for what is wrong, and is only fit to be described. */
export function examineJob(json: unknown, options: FromNomadOptions = {}): { job: Job; findings: Findings } {
  const findings = new Findings(options.placeOf);
  const job = readJob(new Block(findings, unwrap(json)), options.namespace || 'default');
  return { job: { ...job, keptFields: findings.keptFields() }, findings };
}

function unwrap(json: unknown): JsonObject {
  const wrapped = isObject(json) ? Object.entries(json).find(([key]) => key.toLowerCase() === 'job') : undefined;
  const job = wrapped ? wrapped[1] : json;
  if (isObject(job)) return job;
  throw new RoostError('invalid', 'A job must be a JSON object.', {
    hint: '"roost job run -output FILE" prints a job file in that form.',
  });
}

function readJob(block: Block, defaultNamespace: string): Omit<Job, 'keptFields'> {
  const { id, name } = readIdAndName(block);
  const type = block.oneOf('Type', jobTypeSchema.options) ?? 'service';
  const context = {
    jobName: name,
    type,
    jobUpdate: readUpdate(block, type),
    jobReschedule: readReschedule(block, 'Reschedule', type),
    jobMigrate: readMigrate(block, type),
    groupNames: new Set<string>(),
    groupsByStaticPort: new Map<number, string>(),
  };
  const groupBlocks = block.blocks('TaskGroups', limits.groups);
  const job = {
    namespace: readNamespace(block, defaultNamespace),
    id,
    name,
    type,
    priority: block.integer('Priority', 0, 100) || 50,
    datacenters: readDatacenters(block),
    nodePool: readNodePool(block),
    meta: block.textMap('Meta'),
    constraints: readConstraints(block, 'job'),
    affinities: readAffinities(block, type),
    spreads: readSpreads(block, type),
    ...readLaunching(block, type),
    revisionHistoryLimit: block.integer('RevisionHistoryLimit', 0),
    sensitive: readSensitive(block),
    groups: groupBlocks.map((group) => readGroup(group, context)),
  };
  if (job.groups.length === 0)
    block.invalid('TaskGroups', 'is missing.', 'A job needs at least one group with a task.');
  checkStartOrder(groupBlocks, job.groups, type);
  checkCarriedSize(block, job.groups);
  block.finish(jobRules);
  return withoutUndefined(job);
}

function readIdAndName(block: Block): { id: string; name: string } {
  const givenName = block.text('Name');
  const id = block.text('ID') ?? givenName ?? '';
  checkName(block, 'ID', id);
  if (/\s/.test(id)) block.invalid('ID', 'cannot hold a space.', 'Use hyphens between words.');
  if (givenName !== undefined && givenName !== id) checkName(block, 'Name', givenName);
  return { id, name: givenName ?? id };
}

function readNamespace(block: Block, fallback: string): string {
  const namespace = block.text('Namespace') ?? fallback;
  if (!/^[a-zA-Z0-9-]{1,128}$/.test(namespace)) block.expected('Namespace', 'up to 128 letters, digits and hyphens');
  return namespace;
}

function readSensitive(block: Block): string[] | undefined {
  const values = block.texts('Sensitive');
  if (values.length <= maxSensitiveValues) return nonEmpty(values);
  block.invalid('Sensitive', `has more than ${maxSensitiveValues} values.`, 'Keep secrets in variables: roost var put');
  return undefined;
}

function readNodePool(block: Block): string {
  const pool = block.text('NodePool') ?? 'default';
  if (!/^[\w-]{1,128}$/.test(pool)) block.expected('NodePool', 'up to 128 letters, digits, hyphens and underscores');
  return pool;
}

function readDatacenters(block: Block): string[] {
  const datacenters = block.texts('Datacenters');
  if (datacenters.includes('')) block.invalid('Datacenters', 'cannot hold an empty name.', 'Use "*" for all of them.');
  for (const datacenter of datacenters) checkName(block, 'Datacenters', datacenter);
  return datacenters.length > 0 ? datacenters : ['*'];
}
