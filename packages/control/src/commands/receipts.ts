import { type Job, jobKeyOf } from '@roost/shared/job';
import { shortfallsOf } from '../scheduler/explain.ts';
import { collectEvaluations } from '../state/collect.ts';
import { collectHistory } from '../state/collect-history.ts';
import { collectJobs } from '../state/collect-jobs.ts';
import { isActive } from '../state/lifecycle.ts';
import type { Evaluation, Shortfall } from '../state/records.ts';
import type { Transaction } from '../transaction.ts';

export interface Receipt {
  readonly evaluationId: string;
  readonly index: number;
  /** The deployment that the request started or steered. */
  readonly deploymentId: string | undefined;
  readonly shortfalls: readonly Shortfall[];
}

/** Does the scheduling that a request calls for, and records how it went. */
export function issueReceipt(transaction: Transaction, job: Job, trigger: Evaluation['trigger']): Receipt {
  const { state, context, index } = transaction;
  const jobKey = jobKeyOf(job.namespace, job.id);
  transaction.settle();
  const [latest] = state.deploymentsOf(jobKey);
  const deploymentId = latest && (isActive(latest) || latest.createIndex === index) ? latest.id : undefined;
  const shortfalls = shortfallsOf(transaction.world, jobKey);
  const id = context.newId();
  const subject = { namespace: job.namespace, jobId: job.id, jobType: job.type, priority: job.priority };
  const value = { id, ...subject, trigger, deploymentId, shortfalls, createdAtMs: context.nowMs };
  transaction.apply([{ table: 'evaluations', key: id, value }]);
  transaction.apply([...collectEvaluations(state), ...collectHistory(state, jobKey)]);
  if (state.job(jobKey)?.createIndex === index) transaction.apply(collectJobs(transaction.world));
  return { evaluationId: id, index, deploymentId, shortfalls };
}
