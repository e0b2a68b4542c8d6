import { compareText } from '@roost/shared/text-order';
import type { Scope } from '../../rollout/decision.ts';
import { isOnTarget, type Standing, type Target } from '../../rollout/target.ts';
import { isAvailable, isLive } from '../../state/lifecycle.ts';
import type { Allocation, Node, Obstacle } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { DistinctLedger } from '../distinct.ts';
import { assessSlot, awaitsEarlierVersion, hasRun, isFeasible, isLatecomer, mismatchFor, type Slot } from './slot.ts';
import { TurnQueue } from './turn-queue.ts';

/**
 * A system group's slot on every node, with running totals. Only the slots that a change touched are assessed again,
 * which is why one report costs the same on a cluster of any size.
 */
export class Survey {
  readonly queue: TurnQueue;
  readonly canariesByDatacenter = new Map<string, number>();
  readonly counts = {
    total: 0,
    placed: 0,
    healthy: 0,
    outdated: 0,
    turns: 0,
    live: 0,
    done: 0,
    canaries: 0,
    availableCanaries: 0,
    canariesPossible: 0,
  };
  /**
   * Slots of the kinds `empty` and `lapsed`, those that could take the target in place of an earlier version that has
   * yet to start, and those whose allocation of the target is unhealthy or not yet judged.
   */
  readonly marked = {
    empty: new Set<Slot>(),
    lapsed: new Set<Slot>(),
    unstarted: new Set<Slot>(),
    unhealthy: new Set<Slot>(),
    unjudged: new Set<Slot>(),
  };
  readonly #state: State;
  readonly #target: Target;
  readonly #slots = new Map<string, Slot>();
  readonly #stale: Set<string>;
  /** With a `distinct_` constraint, any node's slot may depend on any other's. */
  readonly #isEntangled: boolean;

  constructor(state: State, target: Target) {
    this.#state = state;
    this.#target = target;
    this.queue = new TurnQueue(target);
    this.#stale = new Set(state.table('nodes').keys());
    this.#isEntangled = DistinctLedger.of(target.version.job, target.group) !== undefined;
  }

  isOf({ version, deployment }: Target): boolean {
    const own = this.#target;
    return (
      own.version.job === version.job &&
      own.version.digests === version.digests &&
      own.deployment?.id === deployment?.id
    );
  }

  invalidate(nodeId: string): void {
    this.#stale.add(nodeId);
  }

  dependsOnNode(): boolean {
    return true;
  }

  dependsOnRoom(nodeId: string): boolean {
    const slot = this.#slots.get(nodeId);
    return slot?.kind === 'preparing' ? awaitsEarlierVersion(slot, this.#target) : slot?.kind !== 'current';
  }

  refresh(): this {
    if (this.#stale.size === 0) return this;
    const crowding = this.#isEntangled ? this.#findCrowding() : undefined;
    if (crowding) for (const nodeId of this.#slots.keys()) this.#stale.add(nodeId);
    for (const nodeId of this.#stale) {
      const node = this.#state.node(nodeId);
      const before = this.#slots.get(nodeId);
      const slot = node && assessSlot(this.#state, this.#target, node, this.#mismatchOn(node, before, crowding));
      if (before) this.#tally(before, -1);
      if (slot) this.#tally(slot, 1);
      if (slot) this.#slots.set(nodeId, slot);
      else this.#slots.delete(nodeId);
      this.queue.update(nodeId, slot);
    }
    this.#stale.clear();
    return this;
  }

  slot(nodeId: string): Slot | undefined {
    return this.#slots.get(nodeId);
  }

  slots(scope: Scope = 'all'): Iterable<Slot> {
    if (scope === 'all' || this.#isEntangled) return this.#slots.values();
    return [...scope].flatMap((nodeId) => this.#slots.get(nodeId) ?? []);
  }

  isFinished(): boolean {
    return this.counts.done > 0 && this.counts.live === 0;
  }

  standing(): Standing {
    const { total, placed, healthy, outdated, canariesPossible, availableCanaries } = this.counts;
    const [failing] = this.marked.unhealthy;
    // 30% of 4 nodes is 1.2, and so 2 canaries.
    const canariesWanted = Math.ceil((this.#target.group.update.canary * total) / 100);
    const culprit = failing && this.#unhealthyIn(failing);
    const [pending] = this.marked.unjudged;
    const [unjudged, awaited] = [this.marked.unjudged.size, pending?.next ?? pending?.serving];
    const unhealthy = this.marked.unhealthy.size;
    return {
      total,
      placed,
      healthy,
      unhealthy,
      outdated,
      canariesWanted,
      canariesPossible,
      availableCanaries,
      culprit,
      unjudged,
      awaited,
    };
  }

  #mismatchOn(
    node: Node,
    before: Slot | undefined,
    crowding: ReadonlyMap<string, Obstacle> | undefined,
  ): Obstacle | undefined {
    if (!crowding && before?.node === node) return before.mismatch;
    return mismatchFor(this.#target, node) ?? crowding?.get(node.id);
  }

  #tally(slot: Slot, sign: 1 | -1): void {
    const { counts, marked } = this;
    const newest = slot.next ?? slot.serving;
    if (newest) counts.live += sign;
    if (hasRun(this.#target, slot.last) && !newest) counts.done += sign;
    const member = newest && newest.role !== 'lapsed' && isOnTarget(newest, this.#target) ? newest : undefined;
    const isUnhealthy = this.#unhealthyIn(slot) !== undefined;
    if (isUnhealthy) mark(marked.unhealthy, slot, sign);
    // A drain stops system jobs last, so a version that has yet to prove itself may run there for long.
    if (slot.kind === 'draining' && member?.holdsTurn) counts.turns += sign;
    // A node that is down holds nothing up, but what it had achieved still counts.
    if (!isFeasible(slot) && !(slot.kind === 'unreachable' && member?.health === 'healthy')) return;
    counts.total += sign;
    if (member || isUnhealthy) counts.placed += sign;
    if (member?.health === 'healthy') counts.healthy += sign;
    if (slot.kind === 'unreachable') return;

    if (member?.health === 'pending') mark(marked.unjudged, slot, sign);
    if (slot.kind === 'empty' || slot.kind === 'lapsed') mark(marked[slot.kind], slot, sign);
    if (isReplaced(slot, member)) counts.outdated += sign;
    if (newest?.holdsTurn && (slot.kind !== 'outdated' || this.#isFallback(newest))) counts.turns += sign;
    if (slot.obstacle) return;
    if (awaitsEarlierVersion(slot, this.#target)) mark(marked.unstarted, slot, sign);
    const isCanary = member?.role === 'canary';
    if (isCanary || (!member && slot.kind !== 'adjustable' && (newest || !isLatecomer(slot, this.#target)))) {
      counts.canariesPossible += sign;
    }
    if (!isCanary) return;
    counts.canaries += sign;
    if (isAvailable(member)) counts.availableCanaries += sign;
    const { datacenter } = slot.node;
    this.canariesByDatacenter.set(datacenter, (this.canariesByDatacenter.get(datacenter) ?? 0) + sign);
  }

  #isFallback(allocation: Allocation): boolean {
    return this.#target.deployment !== undefined && allocation.deploymentId === undefined;
  }

  #unhealthyIn({ next, serving, last }: Slot): Allocation | undefined {
    return this.#ifUnhealthy(next) ?? this.#ifUnhealthy(serving) ?? this.#ifUnhealthy(last);
  }

  #ifUnhealthy(allocation: Allocation | undefined): Allocation | undefined {
    return allocation?.health === 'unhealthy' && isOnTarget(allocation, this.#target) ? allocation : undefined;
  }

  /** Nodes that already run the group keep their place, and the rest get what is left, in the order of their names. */
  #findCrowding(): Map<string, Obstacle> {
    const [state, target] = [this.#state, this.#target];
    const ledger = DistinctLedger.of(target.version.job, target.group);
    const crowding = new Map<string, Obstacle>();
    if (!ledger) return crowding;
    const slots = [...state.table('nodes').values()].map((node) =>
      assessSlot(state, target, node, mismatchFor(target, node)),
    );
    for (const { node } of slots) {
      const live = state.allocationsOn(node.id).filter((each) => each.jobKey === target.version.jobKey && isLive(each));
      for (const group of new Set(live.map((each) => each.group)))
        if (group !== target.group.name) ledger.add(node, group);
    }
    const isHeld = (slot: Slot): boolean => slot.kind !== 'unwanted' && (slot.next ?? slot.serving) !== undefined;
    const claimants = slots.filter((slot) => isHeld(slot) || isFeasible(slot));
    claimants.sort((a, b) => Number(isHeld(b)) - Number(isHeld(a)) || compareText(a.node.name, b.node.name));
    for (const { node } of claimants) {
      const obstacle = ledger.obstacleOn(node);
      if (obstacle) crowding.set(node.id, obstacle);
      else ledger.add(node, target.group.name);
    }
    return crowding;
  }
}

/** Something of another version runs here, or is about to be withdrawn in favour of what does. */
function isReplaced({ kind, serving }: Slot, member: Allocation | undefined): boolean {
  return kind === 'outdated' || kind === 'lapsed' || (kind === 'preparing' && !member && serving !== undefined);
}

function mark(slots: Set<Slot>, slot: Slot, sign: 1 | -1): void {
  if (sign > 0) slots.add(slot);
  else slots.delete(slot);
}
