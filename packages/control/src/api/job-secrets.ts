import { isDeepStrictEqual } from 'node:util';
import { hideInJob, redacted } from '@roost/jobspec/hide-in-job';
import { jobToNomad } from '@roost/jobspec/nomad/model/to-nomad';
import { isSecretName } from '@roost/jobspec/secrets';
import { RoostError } from '@roost/shared/errors';
import type { Job, JobSource } from '@roost/shared/job';
import type { Caller } from '../access/caller.ts';
import { isObject } from './body.ts';
import { withoutForeignJobs } from './foreign-jobs.ts';
import { LongList } from './long-list.ts';

/**
 * An answer as this caller may see it, wherever it has a job in Nomad's shape. One who may run jobs sees them whole,
 * since they submit again what they have read.
 */
export function visibleTo(caller: Caller, body: unknown): unknown {
  if (body instanceof LongList) return body.map((item) => visibleTo(caller, item));
  const own = caller.may('read', '*') ? body : withoutForeignJobs(caller, body);
  return caller.may('write') ? own : withoutSecrets(own);
}

/** A job's text cannot be cleaned with any certainty, so one that may have credentials is withheld. */
export function visibleSource(caller: Caller, job: Job, source: JobSource): JobSource {
  if (caller.may('write', job.namespace)) return source;
  // JSON may have been made from another file, with its variables filled in.
  const text = source.format === 'json' ? JSON.stringify({ Job: withoutSecrets(jobToNomad(job)) }, null, 2) : undefined;
  // A Compose file is stored without its secrets.
  if (text !== undefined || source.format === 'compose' || !hasCredentials(job, source)) {
    return { ...source, text: text ?? source.text, variableFlags: {}, variables: '' };
  }
  const message = 'Permission denied: this job has credentials, so a read-only token may not read its text.';
  throw new RoostError('forbidden', message, { hint: 'See it without them: roost job inspect' });
}

function hasCredentials(job: Job, { text }: JobSource): boolean {
  const names = [...text.matchAll(/\bvariable[ \t]+"?([\w-]+)/g)].map(([, name = '']) => name);
  if (job.sensitive || (names.some(isSecretName) && /\bdefault\b/.test(text))) return true;
  const json = JSON.parse(JSON.stringify(jobToNomad(job)));
  return !isDeepStrictEqual(json, hideInside(json, '', { sensitive: [], hidesContents: false }));
}

/** Jobs and the descriptions of pods. The rest of an answer is no user's text, or is public, like a service's tags. */
function withoutSecrets(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutSecrets);
  if (!isObject(value)) return value;
  const { Sensitive, ...rest } = value;
  if (!('Datacenters' in value && 'TaskGroups' in value) && !('Env' in value))
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, withoutSecrets(each)]));
  return hideInside(rest, '', { sensitive: Array.isArray(Sensitive) ? Sensitive : [], hidesContents: true });
}

interface Hiding {
  readonly sensitive: readonly string[];
  /** The environment and carried files, whatever their names, since a .env file or a -var may have filled them. */
  readonly hidesContents: boolean;
}

/** Their keys are the user's or a driver's words. */
const maps = /^(Env|Meta|CanaryMeta|Header|GetterHeaders|GetterOptions|Labels|[a-z])/;
const contents = /^(Env\[|Data$|DataBase64$|Payload$)/;

function hideInside(value: unknown, field: string, hiding: Hiding, before?: unknown): unknown {
  if (Array.isArray(value)) {
    if (field === 'Env' || field === 'EnvSources') return value.map((each) => hideVariable(each, hiding));
    return value.map((each, at) => hideInside(each, field, hiding, value[at - 1]));
  }
  if (isObject(value)) {
    const fieldOf = (key: string): string => (maps.test(field) ? `${field}[${key}]` : key);
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [key, hideInside(each, fieldOf(key), hiding)]),
    );
  }
  if (typeof value !== 'string' || value === '') return value;
  if (hiding.hidesContents && contents.test(field)) return redacted;
  return hideInJob(field, value, hiding.sensitive, typeof before === 'string' ? before : '');
}

function hideVariable(variable: unknown, hiding: Hiding): unknown {
  if (!isObject(variable) || !('Value' in variable)) return variable;
  return { ...variable, Value: hideInside(variable.Value, `Env[${variable.Name}]`, hiding) };
}
