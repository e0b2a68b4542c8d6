import { RoostError } from '@roost/shared/errors';
import type { Job } from '@roost/shared/job';
import { jobWords } from '@roost/shared/words';
import { revisionsOf } from '../rollout/revisions.ts';
import { countsOf, withCounts, withSettingsOf } from '../rollout/written.ts';
import { putJob } from '../state/changes.ts';
import { isActive } from '../state/lifecycle.ts';
import type { JobHead, JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { requireDeployment, setPaused } from './deployments.ts';
import { refuseWhilePaused, requireJob, restoreVersion, type Submitted, submitJob } from './jobs.ts';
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

/** Pauses or resumes one deployment. To resume the deployment of a paused job is to resume the job. */
export function setDeploymentPaused(transaction: Transaction, id: string, isPaused: boolean): Receipt {
  const deployment = requireDeployment(transaction.state, id);
  const resumesJob = !isPaused && isActive(deployment) && transaction.state.job(deployment.jobKey)?.isPaused;
  return resumesJob ? setJobPaused(transaction, deployment.jobKey, false) : setPaused(transaction, id, isPaused);
}

/** Goes back to a revision, by default the previous one. Counts and update settings stay as they are. */
export function undoRollout(transaction: Transaction, jobKey: string, toRevision?: number): Submitted {
  const { state } = transaction;
  const head = requireRunning(state, jobKey, 'undo');
  refuseWhilePaused(head, 'undo');
  const current = state.currentVersion(head);
  const target = requireRevision(revisionsOf(state, jobKey), current.job, toRevision);
  if (target === current) return submitJob(transaction, { job: current.job });
  const { job, source } = withCounts(withSettingsOf(current, target), countsOf(current.job));
  return restoreVersion(transaction, head, { ...target, job, source });
}

/** Replaces every container, within the update limits, from freshly resolved tags. */
export function restartRollout(transaction: Transaction, jobKey: string, changeCause?: string): Submitted {
  const head = requireRunning(transaction.state, jobKey, 'restart');
  refuseWhilePaused(head, 'restart');
  const { job, source } = transaction.state.currentVersion(head);
  return submitJob(transaction, { job, source, changeCause, pulls: true });
}

function requireRevision(history: readonly JobVersion[], job: Job, wanted: number | undefined): JobVersion {
  const found = wanted ? history.find(({ revision }) => revision === wanted) : history[1];
  if (found) return found;
  const problem = wanted ? `no revision ${wanted}` : 'no earlier revision';
  const numbers = history.map(({ revision }) => revision).reverse();
  throw new RoostError('not-found', `Cannot undo ${JSON.stringify(job.id)}: it has ${problem}.`, {
    hint: `Its history has only ${numbers.join(', ')}. See it: roost rollout history ${jobWords(job)}`,
  });
}

export function requireRunning(state: State, jobKey: string, verb: string): JobHead {
  const head = requireJob(state, jobKey);
  if (!head.isStopped) return head;
  const { job } = state.currentVersion(head);
  throw new RoostError('conflict', `Cannot ${verb} ${JSON.stringify(job.id)}: it is stopped.`, {
    hint: `Run its file again, or start it as it was: roost job revert ${jobWords(job)} ${head.version}`,
  });
}
