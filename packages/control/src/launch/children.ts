import { isPattern, type Job, jobKeyOf } from '@roost/shared/job';
import type { Outlook } from '../rollout/decision.ts';
import { nextVersion } from '../rollout/versions.ts';
import { jobStatusOf } from '../scheduler/status.ts';
import type { Change } from '../state/changes.ts';
import { forgetJob } from '../state/collect.ts';
import { isOccupying } from '../state/lifecycle.ts';
import type { JobHead, JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';

/** Whoever dispatches a job comes back for its result, so more of those are kept. */
export const keptChildren = { periodic: 20, dispatched: 200 };

export function childrenOf(state: State, pattern: Job): JobHead[] {
  const prefix = jobKeyOf(pattern.namespace, `${pattern.id}/`);
  const children: JobHead[] = [];
  for (const head of state.table('jobs').values()) {
    if (head.key.startsWith(prefix) && state.currentVersion(head).job.parentId === pattern.id) children.push(head);
  }
  return children;
}

export function launchChild(state: State, pattern: JobVersion, child: Job, nowMs: number): Change[] {
  const pulls = pattern.pulledAtVersion !== undefined;
  return nextVersion(state, { job: child, source: undefined, pulls }, nowMs);
}

/** Nothing of it runs or is still to run. */
export function isFinished(outlook: Outlook, head: JobHead): boolean {
  const { state } = outlook;
  if (jobStatusOf(outlook, head) !== 'dead') return false;
  const mayRun = [...state.allocationsOf(head.key)].some((each) => isOccupying(each) && !each.isLost);
  return !mayRun && descendantsOf(state, head).every((child) => isFinished(outlook, child));
}

/** Keeps those that ended last, so that a long run is not forgotten the moment that it ends. */
export function collectChildren(outlook: Outlook, pattern: Job): Change[] {
  const { state } = outlook;
  const most = pattern.parameterized ? keptChildren.dispatched : keptChildren.periodic;
  const children = childrenOf(state, pattern);
  if (children.length <= most) return [];
  const finished = children.filter((head) => isFinished(outlook, head));
  return lastToEndFirst(state, finished)
    .slice(most)
    .flatMap((head) => [head, ...descendantsOf(state, head)])
    .flatMap(({ key }) => forgetJob(state, key));
}

/** A dispatched job that is periodic has children of its own. */
function descendantsOf(state: State, head: JobHead): JobHead[] {
  const { job } = state.currentVersion(head);
  return isPattern(job) ? childrenOf(state, job) : [];
}

export function lastToEndFirst(state: State, heads: readonly JobHead[]): JobHead[] {
  return heads
    .map((head) => ({ head, index: lastIndexOf(state, head) }))
    .sort((a, b) => b.index - a.index || b.head.createIndex - a.head.createIndex)
    .map(({ head }) => head);
}

function lastIndexOf(state: State, head: JobHead): number {
  return [...state.allocationsOf(head.key)].reduce((last, each) => Math.max(last, each.modifyIndex), head.modifyIndex);
}
