import { type Job, jobKeyOf } from '@roost/shared/job';
import { jobWords } from '@roost/shared/words';
import { explainJob } from '../scheduler/explain.ts';
import { forecastJob, type GroupForecast, notesOn } from '../scheduler/forecast.ts';
import type { Placement } from '../scheduler/placement.ts';
import type { Shortfall } from '../state/records.ts';
import type { Transaction } from '../transaction.ts';
import { type Submission, submitJob } from './jobs.ts';

export interface Plan {
  /** The job as it is now, if it exists. */
  readonly current: Job | undefined;
  /** To pass back as `expectedIndex`. */
  readonly jobModifyIndex: number;
  readonly version: number;
  readonly isNewVersion: boolean;
  /** The job is paused, and would keep the change for later. */
  readonly isHeld: boolean;
  readonly groups: readonly GroupForecast[];
  readonly shortfalls: readonly Shortfall[];
  readonly notes: readonly string[];
  readonly leftOut: readonly Placement[];
}

/** Submits a job and describes what follows. Run it through `Cluster.preview`, which takes it all back. */
export function planJob(transaction: Transaction, submission: Submission): Plan {
  const { state, world } = transaction;
  const jobKey = jobKeyOf(submission.job.namespace, submission.job.id);
  const head = state.job(jobKey);
  const current = head && state.currentVersion(head).job;
  const { version, isNewVersion, isHeld, shortfalls } = submitJob(transaction, submission);
  return {
    current,
    jobModifyIndex: head?.modifyIndex ?? 0,
    version,
    isNewVersion,
    isHeld,
    groups: forecastJob(world, jobKey, transaction.index),
    shortfalls,
    notes: [...(isHeld ? [heldNote(submission.job)] : []), ...notesOn(world, jobKey)],
    leftOut: explainJob(world, jobKey, 'left-out'),
  };
}

function heldNote(job: Job): string {
  return `The job is paused, so this change would wait until: roost rollout resume ${jobWords(job)}`;
}
