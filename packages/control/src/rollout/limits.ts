import type { Group, Quantity } from '@roost/shared/job';
import { replacesInTurn } from '../scheduler/data.ts';

/** How far a rollout may take a group from its count. */
export interface Limits {
  readonly surge: number;
  readonly unavailable: number;
}

/** Surge rounds up and unavailable rounds down: 25% of 10 lets 13 run, and needs 8 available. */
export function limitsOf(group: Group, count: number): Limits {
  const { maxParallel, maxSurge, maxUnavailable, recreates } = group.update;
  if (maxParallel === 0 || recreates) return { surge: 0, unavailable: Number.POSITIVE_INFINITY };
  if (!maxSurge && !maxUnavailable) return { surge: 0, unavailable: maxParallel };
  const surge = replacesInTurn(group) ? 0 : Math.ceil(amountOf(maxSurge, count));
  const unavailable = Math.floor(amountOf(maxUnavailable, count));
  return { surge, unavailable: surge === 0 ? Math.max(1, unavailable) : unavailable };
}

function amountOf(quantity: Quantity | undefined, count: number): number {
  if (!quantity) return 0;
  return quantity.unit === 'percent' ? (quantity.amount * count) / 100 : quantity.amount;
}
