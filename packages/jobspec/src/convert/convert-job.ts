import { isDeepStrictEqual } from 'node:util';
import { messageOf, type Notice, RoostError } from '@roost/shared/errors';
import type { Job } from '@roost/shared/job';
import { someOf } from '@roost/shared/words';
import { readJobFile } from '../nomad/file/read-job-file.ts';
import { jobFromNomad } from '../nomad/model/from-nomad.ts';
import { jobToNomad } from '../nomad/model/to-nomad.ts';
import { quote } from '../quote.ts';
import { hideCredentials, isSecretName } from '../secrets.ts';
import { jobToHcl } from './job-to-hcl.ts';

export interface ConvertedJob {
  readonly text: string;
  readonly notices: readonly Notice[];
}

/** Writes a job file, and reads it back, so that whatever it could not hold is named. */
export function convertJob({ sensitive: _, ...given }: Job): ConvertedJob {
  // A translation may spell out a false or an empty list, which runs the same as none.
  const { job } = jobFromNomad(jobToNomad(given));
  const text = jobToHcl(job);
  const lost = differences(given, readBack(job, text), []);
  const secrets = secretNamesIn(job);
  const subject = `The job file for ${quote(job.id)}`;
  const notices: Notice[] = [];
  if (lost.length > 0) {
    const hint = "HCL cannot say that exactly. To keep it, run the original, or the job in Nomad's JSON form.";
    notices.push({ message: `${subject} differs from the original in ${someOf(lost, 10)}.`, hint });
  }
  if (secrets.length > 0) {
    const hint = 'Before you share it, store them with "roost var put", and read them with env_source "item".';
    notices.push({ message: `${subject} holds the values of ${someOf(secrets, 10)}, as the job itself does.`, hint });
  }
  return { text, notices };
}

function readBack(job: Job, text: string): Job {
  try {
    return jobFromNomad(readJobFile({ file: 'The job file', text, format: 'hcl2' }).job).job;
  } catch (cause) {
    const message = `The job ${quote(job.id)} does not fit in a job file. ${messageOf(cause)}`;
    throw new RoostError('unsupported', message, { hint: 'Run the original as it is.', cause });
  }
}

/** Paths only, since a value may be a secret. */
function differences(before: unknown, after: unknown, path: readonly string[]): string[] {
  if (isDeepStrictEqual(before, after) || (after === undefined && isBlank(before))) return [];
  if (!(before instanceof Object && after instanceof Object)) return [path.join('.')];
  const [old, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...now.keys()])].flatMap((key) =>
    differences(old.get(key), now.get(key), [...path, key]),
  );
}

function isBlank(value: unknown): boolean {
  return value instanceof Object ? Object.values(value).every(isBlank) : !value;
}

function secretNamesIn(job: Job): string[] {
  const variables = job.groups
    .flatMap((group) => group.tasks)
    .flatMap(({ env, envSources = [] }) => [
      ...Object.entries(env).map(([name, value]) => ({ name, value })),
      ...envSources.flatMap((source) => (source.kind === 'value' ? source : [])),
    ]);
  const secret = variables.filter(({ name, value }) =>
    isSecretName(name) ? value !== '' && !/_FILE$/.test(name) : hideCredentials(value, () => '') !== value,
  );
  return [...new Set(secret.map(({ name }) => name))];
}
