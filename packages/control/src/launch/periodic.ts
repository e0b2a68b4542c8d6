import { nextLaunchMs } from '@roost/jobspec/nomad/model/cron';
import { type Job, jobKeyOf, type Periodic } from '@roost/shared/job';
import type { Context, Decision, Outlook } from '../rollout/decision.ts';
import type { Change } from '../state/changes.ts';
import type { JobVersion } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { childrenOf, isFinished, launchChild } from './children.ts';

/** A clock that steps back by less repeats no launch. One that steps back by more was wrong, and is believed now. */
const longestStepBackMs = 3 * 3_600_000;
/** Timers do not follow the wall clock when it jumps, so it is read again at least this often. */
const longestSleepMs = 60_000;

/** A launch and the record of it are one transaction, which is what makes it happen exactly once. */
export function followSchedule(outlook: Outlook, version: JobVersion, { nowMs }: Context): Decision {
  const { state } = outlook;
  const { job, jobKey } = version;
  const schedule = scheduleOf(job);
  if (!schedule) return { changes: [] };
  const record = state.table('launches').get(jobKey);
  const markDone = (doneUntilMs: number): Change => ({
    table: 'launches',
    key: jobKey,
    value: { doneUntilMs, versionIndex: version.createIndex },
  });
  if (!record || record.doneUntilMs > nowMs + longestStepBackMs) return { changes: [markDone(nowMs)] };
  // A new version owes nothing for the time in which the job was stopped, disabled or on another schedule.
  if (record.versionIndex !== version.createIndex) return { changes: [markDone(Math.max(nowMs, record.doneUntilMs))] };

  const dueAtMs = nextLaunchMs(schedule, record.doneUntilMs);
  if (dueAtMs === undefined) return { changes: [] };
  if (dueAtMs > nowMs) {
    return { changes: [], wakes: [{ jobKey, scope: 'none', atMs: Math.min(dueAtMs, nowMs + longestSleepMs) }] };
  }
  if (schedule.prohibitsOverlap && !childrenOf(state, job).every((child) => isFinished(outlook, child))) {
    return { changes: [markDone(nowMs)] };
  }
  // However many launches were missed, one makes up for them, and it is named for the present.
  const hasMissedOthers = (nextLaunchMs(schedule, dueAtMs) ?? Infinity) <= nowMs;
  const child = periodicChild(state, job, hasMissedOthers ? nowMs : dueAtMs);
  return { changes: [markDone(nowMs), ...launchChild(state, version, child, nowMs)] };
}

/** When a job that is not stopped launches next, if it ever does. */
export function upcomingLaunchMs(state: State, { job, jobKey }: JobVersion): number | undefined {
  const schedule = scheduleOf(job);
  const record = state.table('launches').get(jobKey);
  return schedule && record && nextLaunchMs(schedule, record.doneUntilMs);
}

/** Named for its second, or for the next one that no other launch has taken. */
export function periodicChild(state: State, pattern: Job, atMs: number): Job {
  for (let second = Math.floor(atMs / 1000); ; second++) {
    const id = `${pattern.id}/periodic-${second}`;
    if (state.job(jobKeyOf(pattern.namespace, id))) continue;
    return { ...pattern, id, name: id, parentId: pattern.id, periodic: undefined, idempotencyToken: undefined };
  }
}

/** A parameterized job passes its schedule on to the jobs that are dispatched from it. */
function scheduleOf({ periodic, parameterized }: Job): Periodic | undefined {
  return periodic?.isEnabled && !parameterized ? periodic : undefined;
}
