import { RoostError } from '@roost/shared/errors';
import { isPattern, type Job, jobKeyOf } from '@roost/shared/job';
import { jobWords } from '@roost/shared/words';
import { requireJob } from '../commands/jobs.ts';
import { requireRoomFor } from '../commands/quotas.ts';
import { issueReceipt } from '../commands/receipts.ts';
import type { JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { childrenOf, launchChild } from './children.ts';
import { type Dispatch, dispatchedChild } from './dispatch.ts';
import { periodicChild } from './periodic.ts';

export const maxChildren = 10_000;

export interface Launched {
  readonly child: Job;
  /** Absent when there was nothing to schedule. */
  readonly evaluationId?: string;
  readonly isNew: boolean;
}

/** Launches a periodic job now, whatever its schedule and prohibit_overlap say, and leaves the schedule alone. */
export function forceLaunch(transaction: Transaction, jobKey: string): Launched {
  const { state, context } = transaction;
  const version = requireRunning(state, jobKey, 'launch');
  const { job } = version;
  if (job.parameterized) {
    throw new RoostError('invalid', `Cannot launch ${JSON.stringify(job.id)}: it is a parameterized job.`, {
      hint: `Dispatch it: roost job dispatch ${jobWords(job)}`,
    });
  }
  if (!job.periodic) {
    throw new RoostError('invalid', `Cannot launch ${JSON.stringify(job.id)}: it is not a periodic job.`, {
      hint: 'Give it a periodic block, and run it again.',
    });
  }
  return launch(transaction, version, periodicChild(state, job, context.nowMs));
}

export function dispatchJob(transaction: Transaction, jobKey: string, dispatch: Dispatch): Launched {
  const { state, context } = transaction;
  const version = requireRunning(state, jobKey, 'dispatch');
  const child = dispatchedChild(version.job, dispatch, context);
  const earlier =
    dispatch.idempotencyToken !== undefined &&
    childrenOf(state, version.job)
      .map((head) => state.currentVersion(head).job)
      .find(({ idempotencyToken }) => idempotencyToken === dispatch.idempotencyToken);
  if (earlier) return { child: earlier, isNew: false };
  if (state.table('jobs').size > maxChildren && childrenOf(state, version.job).length >= maxChildren) {
    const message = `Cannot dispatch ${JSON.stringify(version.job.id)}: it has ${maxChildren} children, which is the limit.`;
    throw new RoostError('unavailable', message, { hint: 'Wait for some to finish, or stop them.' });
  }
  if (state.job(jobKeyOf(child.namespace, child.id))) return dispatchJob(transaction, jobKey, dispatch);
  return launch(transaction, version, child);
}

function launch(transaction: Transaction, pattern: JobVersion, child: Job): Launched {
  requireRoomFor(transaction.state, 'jobs', jobKeyOf(child.namespace, child.id));
  transaction.apply(launchChild(transaction.state, pattern, child, transaction.context.nowMs));
  // Children that were stopped before they were placed end unnoticed, so each launch collects too.
  transaction.world.revisit(pattern.jobKey, 'none');
  if (isPattern(child)) return { child, isNew: true };
  return { child, isNew: true, evaluationId: issueReceipt(transaction, child, 'job-register').evaluationId };
}

function requireRunning(state: State, jobKey: string, verb: string): JobVersion {
  const head = requireJob(state, jobKey);
  const version = state.currentVersion(head);
  if (!head.isStopped) return version;
  throw new RoostError('conflict', `Cannot ${verb} ${JSON.stringify(version.job.id)}: it is stopped.`, {
    hint: `Start it again: roost job revert ${jobWords(version.job)} ${version.version}`,
  });
}
