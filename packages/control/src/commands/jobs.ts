import { RoostError } from '@roost/shared/errors';
import { type Job, type JobSource, jobKeyOf, partsOfJobKey } from '@roost/shared/job';
import { jobWords } from '@roost/shared/words';
import { nextVersion, resubmit } from '../rollout/versions.ts';
import { isSameData } from '../state/canonical.ts';
import { putJob, remove, versionKeyOf } from '../state/changes.ts';
import { isOccupying } from '../state/lifecycle.ts';
import type { JobHead, JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { issueReceipt, type Receipt } from './receipts.ts';

export interface Submission {
  readonly job: Job;
  readonly source?: JobSource;
  /** Replace the containers, and resolve every image's tag again. */
  readonly pulls?: boolean;
  /** Refuse unless this is still the job's modify index, where 0 means that there is no such job. */
  readonly expectedIndex?: number;
}

export interface Submitted extends Receipt {
  /** The version that this made, or the current one if it changed nothing. */
  readonly version: number;
  readonly isNewVersion: boolean;
}

export function submitJob(transaction: Transaction, submission: Submission): Submitted {
  const { state, context } = transaction;
  const { job, source, pulls = false, expectedIndex } = submission;
  const head = state.job(jobKeyOf(job.namespace, job.id));
  const current = head && state.currentVersion(head);
  checkIndex(job, head, expectedIndex);
  checkType(job, current?.job);
  const isNewVersion = !head || head.isStopped || pulls || !isSameData(current?.job, job);
  if (isNewVersion) transaction.apply(nextVersion(state, { job, source, pulls }, context.nowMs));
  const version = head ? head.version + Number(isNewVersion) : 0;
  return { ...issueReceipt(transaction, job, 'job-register'), version, isNewVersion };
}

/** Runs an earlier version again, with the very images that it had, as a new version. */
export function revertJob(transaction: Transaction, jobKey: string, version: number, expected?: number): Submitted {
  const { state, context } = transaction;
  const head = requireJob(state, jobKey);
  const target = requireVersion(state, jobKey, version);
  const name = JSON.stringify(target.job.id);
  if (expected !== undefined && expected !== head.version) {
    throw new RoostError('conflict', `Cannot revert ${name}: it is at version ${head.version}, not ${expected}.`);
  }
  if (version === head.version && !head.isStopped) {
    throw new RoostError('invalid', `Cannot revert ${name} to version ${version}: that is its current version.`, {
      hint: `See the others: roost job history ${jobWords(target.job)}`,
    });
  }
  transaction.apply(resubmit(head, target, context.nowMs));
  return { ...issueReceipt(transaction, target.job, 'job-register'), version: head.version + 1, isNewVersion: true };
}

/** Stops a job's allocations. Purging also forgets its history. */
export function stopJob(transaction: Transaction, jobKey: string, options: { readonly purges: boolean }): Receipt {
  const { state } = transaction;
  const head = requireJob(state, jobKey);
  const { job } = state.currentVersion(head);
  if (!head.isStopped) transaction.apply([putJob({ ...head, isStopped: true })]);
  transaction.settle();
  if (options.purges) {
    // Allocations that still run stay until their agents report that they have stopped.
    const finished = [...state.allocationsOf(jobKey)].filter((allocation) => !isOccupying(allocation));
    transaction.apply([
      remove('jobs', jobKey),
      ...state.versionsOf(jobKey).map(({ version }) => remove('versions', versionKeyOf(jobKey, version))),
      ...state.deploymentsOf(jobKey).map(({ id }) => remove('deployments', id)),
      ...finished.map(({ id }) => remove('allocations', id)),
    ]);
  }
  return issueReceipt(transaction, job, 'job-deregister');
}

export function requireJob(state: State, jobKey: string): JobHead {
  const head = state.job(jobKey);
  if (head) return head;
  const { jobId } = partsOfJobKey(jobKey);
  throw new RoostError('not-found', `Job ${JSON.stringify(jobId)} not found.`, { hint: 'List them: roost job status' });
}

export function requireVersion(state: State, jobKey: string, version: number): JobVersion {
  const found = state.version(jobKey, version);
  if (found) return found;
  const known = state.versionsOf(jobKey).map((each) => each.version);
  throw new RoostError('not-found', `Version ${version} of this job not found.`, {
    hint: `The versions that are kept are ${known.join(', ')}.`,
  });
}

function checkIndex(job: Job, head: JobHead | undefined, expectedIndex: number | undefined): void {
  const index = head?.modifyIndex ?? 0;
  if (expectedIndex === undefined || expectedIndex === index) return;
  // The stock Nomad CLI looks for the opening words.
  throw new RoostError(
    'conflict',
    `Enforcing job modify index ${expectedIndex}: ${JSON.stringify(job.id)} has changed, and its index is now ${index}.`,
    { hint: 'Plan it again, and use the index that the plan prints.' },
  );
}

function checkType(job: Job, current: Job | undefined): void {
  const name = JSON.stringify(job.id);
  if (job.type !== 'system') {
    throw new RoostError('unsupported', `Cannot run ${name}: it is a ${job.type} job, and only system jobs run yet.`, {
      hint: 'Set type = "system" to run it once on each node, and add a constraint to choose the nodes.',
    });
  }
  if (current && current.type !== job.type) {
    throw new RoostError('invalid', `Cannot change ${name} from a ${current.type} job to a ${job.type} job.`, {
      hint: `Give it another name, or remove the old one first: roost job stop -purge ${jobWords(job)}`,
    });
  }
}
