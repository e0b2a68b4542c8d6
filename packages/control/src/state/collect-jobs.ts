import { isPattern, jobKeyOf } from '@roost/shared/job';
import { isFinished, lastToEndFirst } from '../launch/children.ts';
import type { Outlook } from '../rollout/decision.ts';
import { namesIn } from '../scheduler/anchors/members.ts';
import type { Change } from './changes.ts';
import { forgetJob, kept } from './collect.ts';
import type { JobHead } from './records.ts';
import type { State } from './state.ts';

/** Keeps the stopped jobs and finished batch jobs that ended last, so that ever new names do not fill the store. */
export function collectJobs(outlook: Outlook): Change[] {
  const { state } = outlook;
  const heads = state.table('jobs');
  if (heads.size <= kept.endedJobs) return [];
  const candidates = [...heads.values()].filter((head) => mayEnd(state, head));
  if (candidates.length <= kept.endedJobs) return [];
  const applied = new Set(
    [...state.table('applySets').values()].flatMap(({ members }) =>
      members.map(({ namespace, name }) => jobKeyOf(namespace, name)),
    ),
  );
  // Applying a folder again would run a Job that had been forgotten again.
  const ended = candidates.filter(
    (head) => !applied.has(head.key) && isFinished(outlook, head) && !marksData(state, head),
  );
  return lastToEndFirst(state, ended)
    .slice(kept.endedJobs)
    .flatMap(({ key }) => forgetJob(state, key));
}

/** A service with a count of 0 is only resting. A child is its parent's to collect, for as long as that is there. */
function mayEnd(state: State, head: JobHead): boolean {
  const { job } = state.currentVersion(head);
  if (job.parentId !== undefined && state.job(jobKeyOf(job.namespace, job.parentId))) return false;
  return head.isStopped || (job.type === 'batch' && !isPattern(job) && job.groups.some(({ count }) => count > 0));
}

/** The job is how the cluster knows which node has its data. */
function marksData(state: State, head: JobHead): boolean {
  const isAnchored = !head.isStopped && namesIn(state.currentVersion(head).job).length > 0;
  return isAnchored || [...state.allocationsOf(head.key)].some(({ hasData }) => hasData);
}
