import { RoostError } from '@roost/shared/errors';
import type { WireChangeResponse, WireRollout } from '@roost/shared/wire/rollout';
import type { Api } from '../client/api.ts';
import { findJobNamed, type JobName, jobRoute } from '../client/find.ts';
import { formatResourceName, isJobKind, nounOf, parseNamedResources } from '../resource-name.ts';
import { print } from '../terminal/output.ts';
import { reportNotices } from '../terminal/problems.ts';

/** A job that a command line names, and how it stood just now. */
export interface NamedJob extends JobName {
  readonly rollout: WireRollout;
  /** Such as `deployment.apps/web`. */
  readonly label: string;
}

/** Finds them all before any is changed, so that a misspelt name changes nothing. */
export async function findNamedJobs(api: Api, words: readonly string[]): Promise<NamedJob[]> {
  const jobs: NamedJob[] = [];
  for (const { kind, name } of parseNamedResources(words)) {
    if (!isJobKind(kind)) {
      throw new RoostError('invalid', `This command is for deployments, daemonsets and jobs, not a ${nounOf(kind)}.`, {
        hint:
          kind === 'Pod'
            ? 'Name the deployment that the pod belongs to.'
            : 'Change its manifest, then: roost apply -f FILE',
      });
    }
    const job = await findJobNamed(api, name);
    const rollout = await api.get<WireRollout>(jobRoute(job, '/rollout'));
    jobs.push({ ID: job.ID, Namespace: job.Namespace, rollout, label: formatResourceName(rollout.Kind, job.ID) });
  }
  return jobs;
}

export async function findNamedJob(api: Api, words: readonly string[]): Promise<NamedJob> {
  const [job, ...others] = await findNamedJobs(api, words);
  if (job && others.length === 0) return job;
  throw new RoostError('invalid', 'This command takes one job, such as deployment/web.');
}

/** Prints kubectl's line, and what the server has to add, such as that the change waits for a resume. */
export function reportChange(job: NamedJob, outcome: string, { Warnings }: WireChangeResponse): void {
  print([`${job.label} ${outcome}`]);
  reportNotices(
    Warnings.split('\n')
      .filter(Boolean)
      .map((message) => ({ message })),
  );
}
