import { RoostError } from '@roost/shared/errors';
import { type Job, type JobSource, jobKeyOf, partsOfJobKey } from '@roost/shared/job';
import { isSameData } from '@roost/shared/same-data';
import { jobWords } from '@roost/shared/words';
import { withSurroundings } from '../catalog/surroundings.ts';
import { contentOf } from '../rollout/revisions.ts';
import { agreesWith } from '../rollout/sameness.ts';
import { nextVersion, resubmit } from '../rollout/versions.ts';
import { countsOf, withCounts } from '../rollout/written.ts';
import { collectAnchors } from '../scheduler/anchors/members.ts';
import { checkTies } from '../scheduler/check-ties.ts';
import { putJob, putVersion } from '../state/changes.ts';
import { forgetJob } from '../state/collect.ts';
import type { JobHead, JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { checkJobSize, checkShares, sharesOf } from './job-size.ts';
import { requireNamespace } from './namespaces.ts';
import { requireRoomFor } from './quotas.ts';
import { issueReceipt, type Receipt } from './receipts.ts';

export interface Submission {
  readonly job: Job;
  readonly source?: JobSource;
  /** What `rollout history` says about the revision. */
  readonly changeCause?: string;
  /** Groups that exist keep the counts that they have. */
  readonly preservesCounts?: boolean;
  /** Replace the containers, and resolve every image's tag again. */
  readonly pulls?: boolean;
  /** Refuse unless this is still the job's modify index, where 0 means that there is no such job. */
  readonly expectedIndex?: number;
}

export interface Submitted extends Receipt {
  /** The version that this made, or the current one if it changed nothing. */
  readonly version: number;
  readonly isNewVersion: boolean;
  /** The job is paused, so all but the counts waits for `rollout resume`. */
  readonly isHeld: boolean;
}

export function submitJob(transaction: Transaction, submission: Submission): Submitted {
  const { state } = transaction;
  const { changeCause, pulls = false, expectedIndex } = submission;
  const head = state.job(jobKeyOf(submission.job.namespace, submission.job.id));
  const current = head && state.currentVersion(head);
  checkIndex(submission.job, head, expectedIndex);
  checkType(submission.job, current?.job);
  checkTies(submission.job);
  requireNamespace(state, submission.job.namespace);
  const written = current && submission.preservesCounts ? withCounts(submission, countsOf(current.job)) : submission;
  const job = withSurroundings(state, written.job);
  checkJobSize(job);
  requireRoomFor(state, 'jobs', jobKeyOf(job.namespace, job.id));
  const shares = current && sharesOf(state, current.job);
  const wanted = { job, source: written.source, changeCause, pulls };
  const isHeld = head?.isPaused ? holdForResume(transaction, head, wanted) : false;
  const now = current && isHeld ? { ...withCounts(current, countsOf(job)), pulls: false } : wanted;
  const isNewVersion = recordVersion(transaction, now);
  const version = head ? head.version + Number(isNewVersion) : 0;
  const receipt = issueReceipt(transaction, job, 'job-register');
  checkShares(state, job, shares);
  return { ...receipt, version, isNewVersion, isHeld };
}

type Wanted = NonNullable<JobHead['held']>;

/** Sets aside a submission that changes more than counts, in place of any before it. Says whether it did. */
function holdForResume(transaction: Transaction, head: JobHead, wanted: Wanted): boolean {
  const scaled = withCounts({ job: transaction.state.currentVersion(head).job }, countsOf(wanted.job));
  const held = wanted.pulls || !isSameData(scaled.job, wanted.job) ? wanted : undefined;
  if (!isSameData(held, head.held)) transaction.apply([putJob({ ...head, held })]);
  return held !== undefined;
}

/** Says whether it made a version. New words for the same job make none, but are kept. */
function recordVersion(transaction: Transaction, wanted: Wanted): boolean {
  const { state, context } = transaction;
  const head = state.job(jobKeyOf(wanted.job.namespace, wanted.job.id));
  const current = head && !head.isStopped ? state.currentVersion(head) : undefined;
  if (!current || wanted.pulls || !isSameData(current.job, wanted.job)) {
    transaction.apply(nextVersion(state, wanted, context.nowMs));
    if (head) transaction.apply(collectAnchors(state, head.key));
    return true;
  }
  const { source = current.source, changeCause = current.changeCause } = wanted;
  if (!isSameData([source, changeCause], [current.source, current.changeCause])) {
    transaction.apply([putVersion({ ...current, source, changeCause })]);
  }
  return false;
}

/** Runs an earlier version again, with the very images that it had, as a new version. */
export function revertJob(transaction: Transaction, jobKey: string, version: number, expected?: number): Submitted {
  const { state } = transaction;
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
  refuseWhilePaused(head, 'revert');
  return restoreVersion(transaction, head, target);
}

export function restoreVersion(transaction: Transaction, head: JobHead, earlier: JobVersion): Submitted {
  const current = transaction.state.currentVersion(head);
  const job = withSurroundings(transaction.state, earlier.job);
  const isCurrent =
    contentOf({ ...earlier, job }) === contentOf(current) && agreesWith(earlier.digests, current.digests);
  const { revision } = isCurrent ? current : earlier;
  transaction.apply(resubmit(head, { ...earlier, job, revision }, transaction.context.nowMs));
  const receipt = issueReceipt(transaction, earlier.job, 'job-register');
  return { ...receipt, version: head.version + 1, isNewVersion: true, isHeld: false };
}

export function refuseWhilePaused(head: JobHead, verb: string): void {
  if (!head.isPaused) return;
  const { namespace, jobId: id } = partsOfJobKey(head.key);
  throw new RoostError('conflict', `Cannot ${verb} ${JSON.stringify(id)}: it is paused.`, {
    hint: `Resume it first: roost rollout resume ${jobWords({ namespace, id })}`,
  });
}

/** Stops a job's allocations, and ends a pause. Purging also forgets its history. */
export function stopJob(transaction: Transaction, jobKey: string, options: { readonly purges: boolean }): Receipt {
  const { state } = transaction;
  const head = requireJob(state, jobKey);
  const { job } = state.currentVersion(head);
  if (!head.isStopped) transaction.apply([putJob({ ...head, isStopped: true, isPaused: undefined, held: undefined })]);
  transaction.settle();
  transaction.apply(collectAnchors(state, jobKey));
  if (options.purges) transaction.apply(forgetJob(state, jobKey));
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

export function checkIndex(job: Job, head: JobHead | undefined, expectedIndex: number | undefined): void {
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
  if (current && current.type !== job.type) {
    throw new RoostError('invalid', `Cannot change ${name} from a ${current.type} job to a ${job.type} job.`, {
      hint: `Give it another name, or remove the old one first: roost job stop -purge ${jobWords(job)}`,
    });
  }
}
