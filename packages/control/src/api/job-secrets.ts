import { hideCredentials } from '@roost/jobspec/secrets';
import { RoostError } from '@roost/shared/errors';
import type { Job, JobSource } from '@roost/shared/job';
import type { Caller } from '../access/caller.ts';
import { isObject } from './body.ts';

const redacted = '<redacted>';

/**
 * An answer as this caller may see it, wherever it has a job in Nomad's shape. One who may run jobs sees them whole,
 * since they submit again what they have read.
 */
export function visibleTo(caller: Caller, body: unknown): unknown {
  return caller.may('write') ? body : withoutSecrets(body);
}

/** A job's text cannot be cleaned with any certainty, so one that may have credentials is withheld. */
export function visibleSource(caller: Caller, job: Job, source: JobSource): JobSource {
  if (caller.may('write', job.namespace)) return source;
  if (!hasCredentials(job)) return { ...source, variableFlags: {}, variables: '' };
  const message = 'Permission denied: this job has credentials, so a read-only token may not read its text.';
  throw new RoostError('forbidden', message, { hint: 'See it without them: roost job inspect' });
}

function hasCredentials({ groups }: Job): boolean {
  return groups
    .flatMap(({ tasks }) => tasks)
    .some(
      ({ config, artifacts = [] }) =>
        (config.driver === 'docker' && config.auth?.password) ||
        artifacts.some(({ source, headers }) => Object.keys(headers).length > 0 || hidden(source) !== source),
    );
}

function withoutSecrets(value: unknown, key = '', parent = ''): unknown {
  if (Array.isArray(value)) return value.map((each) => withoutSecrets(each, key, parent));
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, withoutSecrets(each, name, key)]));
  }
  if (typeof value !== 'string' || value === '') return value;
  if ((parent === 'auth' && key === 'password') || parent === 'GetterHeaders') return redacted;
  return key === 'GetterSource' ? hidden(value) : value;
}

function hidden(text: string): string {
  return hideCredentials(text, () => redacted);
}
