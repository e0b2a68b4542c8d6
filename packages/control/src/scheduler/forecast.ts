import type { Group } from '@roost/shared/job';
import { isSystem } from '@roost/shared/job';
import type { Outlook } from '../rollout/decision.ts';
import { awaitsPromotion, isLive } from '../state/lifecycle.ts';
import { anchorNotes } from './anchors/explain.ts';
import { isAnchored } from './anchors/members.ts';
import { containerNamesOf, keepsData, replacesInTurn } from './data.ts';
import { activeTargets } from './explain.ts';
import { type ChangeCounts, noChanges } from './scheduler.ts';
import { schedulerOf } from './schedulers.ts';

/** What a whole rollout will do to a group's allocations. Canaries are among the placed or the destructive. */
export interface GroupForecast extends Readonly<ChangeCounts> {
  readonly group: string;
  readonly canary: number;
}

/** Looks at a job just after the transaction with this index has submitted it. */
export function forecastJob(outlook: Outlook, jobKey: string, index: number): GroupForecast[] {
  const forecasts = activeTargets(outlook, jobKey).map((target) => {
    const { progress, deployment, group } = target;
    const canary =
      progress && deployment?.createIndex === index && awaitsPromotion(progress) ? progress.desiredCanaries : 0;
    return { group: group.name, canary, ...schedulerOf(target).forecast(outlook, target, index) };
  });
  const names = new Set(forecasts.map(({ group }) => group));
  const stops = new Map<string, number>();
  for (const allocation of outlook.state.allocationsOf(jobKey)) {
    const isRemoved = !names.has(allocation.group) && (isLive(allocation) || allocation.modifyIndex === index);
    if (isRemoved) stops.set(allocation.group, (stops.get(allocation.group) ?? 0) + 1);
  }
  return [...forecasts, ...[...stops].map(([group, stop]) => ({ ...noChanges, group, canary: 0, stop }))];
}

/** Sentences about what a job's data means for its rollouts. */
export function notesOn(outlook: Outlook, jobKey: string): string[] {
  const targets = activeTargets(outlook, jobKey).filter(({ version }) => !isSystem(version.job.type));
  return [...anchorNotes(outlook, targets), ...targets.flatMap(({ group }) => dataNotes(group))];
}

function dataNotes(group: Group): string[] {
  const inTurn = 'Old and new replace each other in turn, with a short gap, canaries too.';
  if (!keepsData(group))
    return containerNamesOf(group) ? [`Group "${group.name}" has a fixed container name. ${inTurn}`] : [];
  const what = group.hasStickyDisk ? 'has a sticky disk' : 'writes to a named volume';
  const stays = `Group "${group.name}" ${what}${isAnchored(group) ? '' : ', so each allocation stays on its node'}.`;
  if (!replacesInTurn(group)) return [stays];
  const allow =
    group.hasStickyDisk || containerNamesOf(group)
      ? ''
      : ' To let them overlap, set shared_volumes = true in its update block.';
  return [`${stays} ${inTurn}${allow}`];
}
