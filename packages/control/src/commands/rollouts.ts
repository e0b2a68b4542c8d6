import { RoostError } from '@roost/shared/errors';
import { jobWords } from '@roost/shared/words';
import { putJob } from '../state/changes.ts';
import { isActive } from '../state/lifecycle.ts';
import type { JobHead } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { setPaused } from './deployments.ts';
import { requireJob, submitJob } from './jobs.ts';
import { issueReceipt, type Receipt } from './receipts.ts';

/** Pauses a job and its deployment, or resumes them and submits what was held. Doing it twice changes nothing. */
export function setJobPaused(transaction: Transaction, jobKey: string, isPaused: boolean): Receipt {
  const { state } = transaction;
  const head = requireRunning(state, jobKey, isPaused ? 'pause' : 'resume');
  if (isPaused !== (head.isPaused ?? false)) {
    transaction.apply([putJob({ ...head, isPaused: isPaused || undefined, held: undefined })]);
    // Before the deployment resumes, or it would replace more allocations with a version that is on its way out.
    if (head.held) submitJob(transaction, head.held);
  }
  const [latest] = state.deploymentsOf(jobKey);
  if (latest && isActive(latest)) return setPaused(transaction, latest.id, isPaused);
  return issueReceipt(transaction, state.currentVersion(requireJob(state, jobKey)).job, 'deployment-watcher');
}

export function requireRunning(state: State, jobKey: string, verb: string): JobHead {
  const head = requireJob(state, jobKey);
  if (!head.isStopped) return head;
  const { job } = state.currentVersion(head);
  throw new RoostError('conflict', `Cannot ${verb} ${JSON.stringify(job.id)}: it is stopped.`, {
    hint: `Run its file again, or start it as it was: roost job revert ${jobWords(job)} ${head.version}`,
  });
}
