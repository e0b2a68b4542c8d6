import { isReadyToStart, startAllocation, stopAllocation } from '../../rollout/allocations.ts';
import type { Context, Decision, Outlook } from '../../rollout/decision.ts';
import { limitsOf } from '../../rollout/limits.ts';
import { canKeepContainers } from '../../rollout/sameness.ts';
import type { Target } from '../../rollout/target.ts';
import type { Change } from '../../state/changes.ts';
import { isDraining, isServing } from '../../state/lifecycle.ts';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { hasExclusiveVolume, keepsData, replacesInTurn } from '../data.ts';
import type { Census } from './census.ts';
import type { Instance } from './instance.ts';
import { whyNotStart } from './start-order.ts';

/** Starts prepared allocations and stops those that they replace, as far as the limits allow. */
export function handOver(outlook: Outlook, target: Target, { nowMs }: Context): Decision {
  const { state } = outlook;
  const census = outlook.census(target);
  const isReady = (allocation: Allocation | undefined): allocation is Allocation =>
    allocation?.intent === 'prepare' && isReadyToStart(state, allocation) && !whyNotStart(outlook, target, allocation);
  const due = census.astir.filter(({ holder, successor, canary }) => successor || isReady(holder) || isReady(canary));
  if (due.length === 0) return { changes: [] };

  const budget = new Budget(state, census, target);
  const changes: Change[] = [];
  const start = (allocation: Allocation): void => {
    budget.start(allocation);
    changes.push(startAllocation(allocation, nowMs, keepsData(target.group)));
  };
  const retire = (holder: Allocation, successor: Allocation): void => {
    const reason = successor.isMigration
      ? 'its node is being drained'
      : `it was replaced by version ${successor.jobVersion}`;
    changes.push(stopAllocation(holder, reason, nowMs));
  };
  // Those with nothing to fall back on come first.
  for (const { holder, canary, rival } of due) {
    for (const allocation of [holder, canary])
      if (!rival && isReady(allocation) && budget.canStart(allocation)) start(allocation);
  }
  for (const { holder, successor } of due) {
    if (!holder || !successor) continue;
    if (isServing(successor)) retire(holder, successor);
    else if (!isReady(successor)) continue;
    // A move keeps its terms even when its drain has been cancelled.
    else if (successor.isMigration || census.judge.isLeaving(holder) || budget.canStartBeside(successor, holder))
      start(successor);
    else if (budget.tryToStop(holder)) {
      retire(holder, successor);
      if (successor.seat === holder.seat && budget.canStart(successor)) start(successor);
    }
  }
  return { changes };
}

/** Allocations in one cohort must all be gone before any of a newer version starts there. */
export function cohortOf({ group }: Target, { nodeId }: Pick<Allocation, 'nodeId'>): string | undefined {
  if (group.update.recreates) return 'all';
  return hasExclusiveVolume(group) ? nodeId : undefined;
}

export function hasCohorts({ group }: Target): boolean {
  return group.update.recreates === true || hasExclusiveVolume(group);
}

function isDown({ holder, successor }: Instance): boolean {
  return !(holder && isServing(holder)) && !(successor && isServing(successor));
}

/** With a count of 10, a surge of 3 and 2 unavailable, at most 13 seats run and at least 8 instances serve. */
class Budget {
  readonly #state: State;
  readonly #target: Target;
  /** The seats in which something runs: those of the instances at rest, and the others. */
  readonly #resting: ReadonlyMap<string, number>;
  readonly #running = new Set<string>();
  readonly #mostRunning: number;
  #spare: number;
  /** By cohort: the seats in which an older version may be running. */
  readonly #elders = new Map<string, Set<string>>();
  readonly #unreadyCohorts = new Set<string>();
  readonly #stoppingCohorts = new Set<string>();

  constructor(state: State, census: Census, target: Target) {
    this.#state = state;
    this.#target = target;
    this.#resting = census.resting.seats;
    const { surge, unavailable } = limitsOf(target.group, target.group.count);
    const canaries =
      census.judge.isOnTrial && !replacesInTurn(target.group) ? (target.progress?.desiredCanaries ?? 0) : 0;
    this.#mostRunning = target.group.count + surge + canaries;
    this.#spare = unavailable - census.countedAstir.filter(isDown).length;
    for (const allocation of census.stopping) this.#note(allocation);
    for (const { holder, successor, canary } of hasCohorts(target) ? census.instances : census.astir) {
      for (const allocation of [holder, successor, canary]) if (allocation) this.#note(allocation);
      // A move starts whatever the limits, so its place is kept for it.
      if (holder?.wasStarted && census.judge.isLeaving(holder) && !successor?.wasStarted) this.start(holder);
      const cohort = holder && cohortOf(target, holder);
      if (!holder || !cohort || !this.#isElder(holder)) continue;
      // A recreation does not wait for replacements that have no room, since it may be the old ones that hold it.
      if (successor ? !isReadyToStart(state, successor) : cohort !== 'all') this.#unreadyCohorts.add(cohort);
    }
  }

  canStart(allocation: Allocation): boolean {
    const cohort = cohortOf(this.#target, allocation);
    const elders = cohort && !this.#isElder(allocation) ? this.#elders.get(cohort) : undefined;
    // Its own seat is no obstacle: the agent waits for that to be empty.
    if (elders && elders.size > Number(elders.has(allocation.seat))) return false;
    const { seat } = allocation;
    return (
      this.#resting.has(seat) || this.#running.has(seat) || this.#resting.size + this.#running.size < this.#mostRunning
    );
  }

  canStartBeside(successor: Allocation, holder: Allocation): boolean {
    const { group } = this.#target;
    const mustTakeTurns =
      successor.seat === holder.seat || (replacesInTurn(group) && successor.nodeId === holder.nodeId);
    return !mustTakeTurns && this.canStart(successor);
  }

  start(allocation: Allocation): void {
    if (!this.#resting.has(allocation.seat)) this.#running.add(allocation.seat);
  }

  /** A cohort stops as one, and counts as one. */
  tryToStop(holder: Allocation): boolean {
    const cohort = cohortOf(this.#target, holder);
    if (cohort && this.#unreadyCohorts.has(cohort)) return false;
    if (cohort && this.#stoppingCohorts.has(cohort)) return true;
    if (isServing(holder) && this.#spare < 1) return false;
    if (isServing(holder)) this.#spare -= 1;
    if (cohort) this.#stoppingCohorts.add(cohort);
    return true;
  }

  #note(allocation: Allocation): void {
    if (!allocation.wasStarted) return;
    // What is leaving a drained node runs beside its replacement, whatever the limits.
    if (allocation.hasData || !isDraining(this.#state.node(allocation.nodeId))) this.start(allocation);
    const cohort = cohortOf(this.#target, allocation);
    if (cohort && this.#isElder(allocation))
      this.#elders.set(cohort, (this.#elders.get(cohort) ?? new Set()).add(allocation.seat));
  }

  #isElder(allocation: Allocation): boolean {
    return !canKeepContainers(this.#state, allocation, this.#target.version);
  }
}
