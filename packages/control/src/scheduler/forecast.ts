import type { Outlook } from '../rollout/decision.ts';
import { targetsOf } from '../rollout/target.ts';
import { awaitsPromotion, isLive } from '../state/lifecycle.ts';

/** What a whole rollout will do to a group's allocations. Canaries are among the placed or the destructive. */
export interface GroupForecast {
  readonly group: string;
  readonly place: number;
  readonly inPlace: number;
  readonly destructive: number;
  readonly canary: number;
  readonly stop: number;
  readonly ignore: number;
}

/** Looks at a job just after the transaction with this index has submitted it. */
export function forecastJob(outlook: Outlook, jobKey: string, index: number): GroupForecast[] {
  const { state } = outlook;
  const head = state.job(jobKey);
  if (!head) return [];
  const forecasts = new Map<string, Tally>();
  const tallyOf = (group: string): Tally => {
    const tally = forecasts.get(group) ?? { place: 0, inPlace: 0, destructive: 0, canary: 0, stop: 0, ignore: 0 };
    forecasts.set(group, tally);
    return tally;
  };
  for (const target of targetsOf(state, state.currentVersion(head))) {
    const tally = tallyOf(target.group.name);
    const { progress, deployment } = target;
    if (progress && deployment?.createIndex === index && awaitsPromotion(progress))
      tally.canary = progress.desiredCanaries;
    const isNew = target.version.createIndex === index;
    for (const { kind, serving, next, last } of outlook.survey(target).slots()) {
      if (!isNew) tally.ignore += Number(Boolean(serving ?? next));
      else if (kind === 'empty' || (kind === 'preparing' && !serving)) tally.place += 1;
      else if (kind === 'outdated' || kind === 'preparing' || kind === 'lapsed') tally.destructive += 1;
      else if (kind === 'current' || kind === 'adjustable') tally.inPlace += 1;
      else if (kind === 'unwanted' || (!serving && last?.modifyIndex === index)) tally.stop += 1;
      else if (serving) tally.ignore += 1;
    }
  }
  const names = new Set(forecasts.keys());
  for (const allocation of state.allocationsOf(jobKey)) {
    if (!names.has(allocation.group) && (isLive(allocation) || allocation.modifyIndex === index))
      tallyOf(allocation.group).stop += 1;
  }
  return [...forecasts].map(([group, tally]) => ({ group, ...tally }));
}

type Tally = Record<Exclude<keyof GroupForecast, 'group'>, number>;
