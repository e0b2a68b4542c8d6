import { diffJobs } from '@roost/jobspec/nomad/model/diff';
import type { Job } from '@roost/shared/job';
import type { WireDesiredUpdates, WirePlanResponse } from '@roost/shared/wire/job';
import type { JobDiff, TaskDiff } from '@roost/shared/wire/job-diff';
import type { Plan } from '../../commands/plan.ts';
import type { GroupForecast } from '../../scheduler/forecast.ts';
import { wireShortfalls } from './evaluation.ts';
import { wirePlacement } from './standing.ts';

export function wirePlan(plan: Plan): Omit<WirePlanResponse, 'Diff' | 'Warnings'> {
  return {
    JobModifyIndex: plan.jobModifyIndex,
    Annotations: { DesiredTGUpdates: Object.fromEntries(plan.groups.map((each) => [each.group, wireUpdates(each)])) },
    FailedTGAllocs: wireShortfalls(plan.shortfalls),
    Version: plan.version,
    IsNewVersion: plan.isNewVersion,
    IsHeld: plan.isHeld,
    LeftOut: plan.leftOut.map(wirePlacement),
    Notes: plan.notes,
  };
}

/** The difference, with each group saying what would happen to its allocations. */
export function wirePlanDiff(plan: Plan, job: Job): JobDiff {
  const diff = diffJobs(plan.current, job, { isContextual: true });
  const groups = diff.TaskGroups.map((group) => {
    const forecast = plan.groups.find((each) => each.group === group.Name);
    if (!forecast) return group;
    const tasks = group.Tasks.map((task) => ({ ...task, Annotations: effectsOf(task, forecast) }));
    return { ...group, Tasks: tasks, Updates: countsByPhrase(forecast) };
  });
  return { ...diff, TaskGroups: groups };
}

function effectsOf(task: TaskDiff, { destructive, canary, inPlace }: GroupForecast): string[] {
  switch (task.Type) {
    case 'None':
      return [];
    case 'Added':
      return ['forces create'];
    case 'Deleted':
      return ['forces destroy'];
    case 'Edited':
      if (destructive + canary > 0) return ['forces create/destroy update'];
      return inPlace > 0 ? ['forces in-place update'] : [];
  }
}

function wireUpdates({ place, inPlace, destructive, canary, stop, ignore }: GroupForecast): WireDesiredUpdates {
  return {
    Place: place,
    InPlaceUpdate: inPlace,
    DestructiveUpdate: destructive,
    Canary: canary,
    Stop: stop,
    Ignore: ignore,
    Migrate: 0,
    Preemptions: 0,
  };
}

function countsByPhrase({ place, inPlace, destructive, canary, stop, ignore }: GroupForecast): Record<string, number> {
  const counts = {
    create: place,
    'in-place update': inPlace,
    'create/destroy update': destructive,
    canary,
    destroy: stop,
    ignore,
  };
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0));
}
