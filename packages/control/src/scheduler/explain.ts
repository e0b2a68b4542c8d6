import { compareText } from '@roost/shared/text-order';
import type { Outlook } from '../rollout/decision.ts';
import { type Target, targetsOf } from '../rollout/target.ts';
import type { Shortfall } from '../state/records.ts';
import type { Placement } from './placement.ts';
import { schedulerOf } from './schedulers.ts';

export function explainJob(outlook: Outlook, jobKey: string, only?: Placement['state']): Placement[] {
  return activeTargets(outlook, jobKey).flatMap((target) =>
    schedulerOf(target)
      .explain(outlook, target, only)
      .filter(({ state }) => state === (only ?? state))
      .sort((a, b) => compareText(a.nodeName, b.nodeName)),
  );
}

export function shortfallsOf(outlook: Outlook, jobKey: string): Shortfall[] {
  const nodesEvaluated = outlook.state.table('nodes').size;
  return activeTargets(outlook, jobKey)
    .map((target) => ({ group: target.group.name, nodesEvaluated, ...schedulerOf(target).shortfall(outlook, target) }))
    .filter(({ unplaced }) => unplaced > 0);
}

export function activeTargets({ state }: Outlook, jobKey: string): Target[] {
  const head = state.job(jobKey);
  return head && !head.isStopped ? targetsOf(state, state.currentVersion(head)) : [];
}
