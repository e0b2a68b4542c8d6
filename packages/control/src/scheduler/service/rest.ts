import { isOnTarget, type Target } from '../../rollout/target.ts';
import { isAvailable, isDraining } from '../../state/lifecycle.ts';
import type { State } from '../../state/state.ts';
import type { Instance, Judge } from './instance.ts';

/** Whether a counted instance has one healthy allocation and nothing else, so that at most its update is to come. */
export function restOf(state: State, target: Target, judge: Judge, instance: Instance): Instance['rest'] {
  const { holder, successor, canary, rival, done, spent, stray, absent, unwanted, failures } = instance;
  if (!holder || (successor ?? canary ?? rival ?? done ?? spent ?? stray)) return undefined;
  if (absent.length + unwanted.length + failures.length > 0 || judge.isAnchored) return undefined;
  const isSettled = holder.intent === 'run' && holder.wasStarted && isAvailable(holder) && !holder.holdsTurn;
  if (!isSettled || holder.role === 'canary' || holder.isMakeshift || isDraining(state.node(holder.nodeId)))
    return undefined;
  if (judge.isOutdated(holder)) return 'outdated';
  return isOnTarget(holder, target) ? 'current' : undefined;
}

/** The instances at rest are only counted, and the others listed, since only those can need a decision. */
export class RestTally {
  readonly counts = { current: 0, outdated: 0 };
  /** How many of those at rest hold each seat. */
  readonly seats = new Map<string, number>();
  readonly astir = new Set<Instance>();

  add(instance: Instance, sign: 1 | -1): void {
    const { rest, holder } = instance;
    if (!rest || !holder) {
      if (sign > 0) this.astir.add(instance);
      else this.astir.delete(instance);
      return;
    }
    this.counts[rest] += sign;
    const holders = (this.seats.get(holder.seat) ?? 0) + sign;
    if (holders > 0) this.seats.set(holder.seat, holders);
    else this.seats.delete(holder.seat);
  }
}
