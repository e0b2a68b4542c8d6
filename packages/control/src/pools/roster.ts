import { isSameData } from '@roost/shared/same-data';
import { compareText } from '@roost/shared/text-order';
import type { Node } from '../state/records.ts';
import { hashOn, poolOf } from './member.ts';
import { hasReached, type Target, targetOf, whyUnable } from './target.ts';

/** Each pool's nodes, kept up to date with every write, so that a change to one node never looks at the others. */
export class Rosters {
  /** In any pool: being updated, or degraded. */
  readonly busy = new Set<Node>();
  readonly contested = new Set<Node>();
  readonly #byPool = new Map<string, Roster>();
  readonly #holdersByHash = new Map<string, number>();

  of(pool: string): Roster {
    return this.#byPool.get(pool) ?? new Roster();
  }

  /** Of the pools that have nodes. */
  names(): string[] {
    return [...this.#byPool].flatMap(([name, { members }]) => (members.size > 0 ? [name] : []));
  }

  isHeld(hash: string): boolean {
    return this.#holdersByHash.has(hash);
  }

  write(before: Node | undefined, after: Node | undefined): void {
    if (before) this.#tally(before, false);
    if (after) this.#tally(after, true);
  }

  aim(pool: string, target: Target): void {
    const old = this.of(pool);
    if (isSameData(old.target, target)) return;
    const roster = new Roster(target);
    for (const node of [...old.members].sort(compareTurns)) roster.tally(node, true);
    this.#byPool.set(pool, roster);
  }

  #tally(node: Node, isIn: boolean): void {
    const roster = this.of(poolOf(node));
    this.#byPool.set(poolOf(node), roster);
    roster.tally(node, isIn);
    if (node.update) mark(this.busy, node, isIn);
    if (node.contestedBy) mark(this.contested, node, isIn);
    for (const hash of node.update ? [node.update.hash, node.update.fromHash] : [hashOn(node)]) {
      const holders = (this.#holdersByHash.get(hash) ?? 0) + (isIn ? 1 : -1);
      if (holders > 0) this.#holdersByHash.set(hash, holders);
      else this.#holdersByHash.delete(hash);
    }
  }
}

export class Roster {
  readonly target: Target;
  readonly members = new Set<Node>();
  /** Those that keep the pool from being updated. */
  readonly unfinished = new Set<Node>();
  /** Those that count against `maxUnavailable`. */
  readonly unavailable = new Set<Node>();
  readonly degraded = new Set<Node>();
  /** Those that are outdated, up and willing, in the order of their turns. */
  readonly queue: Node[] = [];

  constructor(target = targetOf()) {
    this.target = target;
  }

  isSkipped(node: Node): boolean {
    return !node.update && node.skippedHash === this.target.hash;
  }

  tally(node: Node, isIn: boolean): void {
    mark(this.members, node, isIn);
    if (this.isSkipped(node)) return;
    const isUnavailable = node.update !== undefined || node.status === 'down' || node.drain?.status === 'draining';
    if (isUnavailable) mark(this.unavailable, node, isIn);
    if (node.update?.failure) mark(this.degraded, node, isIn);
    if (!node.update && hasReached(node, this.target)) return;
    mark(this.unfinished, node, isIn);
    if (isUnavailable || whyUnable(node, this.target)) return;
    if (isIn) this.queue.splice(this.#placeOf(node), 0, node);
    else this.queue.splice(this.#placeOf(node), 1);
  }

  #placeOf(node: Node): number {
    let [low, high] = [0, this.queue.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (compareTurns(this.queue[middle] ?? node, node) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** By datacenter, then oldest first. */
export function compareTurns(a: Node, b: Node): number {
  return compareText(a.datacenter, b.datacenter) || a.createIndex - b.createIndex || compareText(a.id, b.id);
}

function mark(nodes: Set<Node>, node: Node, isIn: boolean): void {
  if (isIn) nodes.add(node);
  else nodes.delete(node);
}
