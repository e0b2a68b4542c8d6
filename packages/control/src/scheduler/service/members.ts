import type { Blueprint } from '../../rollout/allocations.ts';
import { isOccupying } from '../../state/lifecycle.ts';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { belongsTo } from '../data.ts';

/** A group's allocations by index and by node, brought up to date one node at a time. */
export class Members {
  /** Each oldest first. An index that has none is a hole. */
  readonly byIndex: Allocation[][] = [];
  /** Told to stop, perhaps still running, and on a node that is up. */
  readonly stopping = new Set<Allocation>();
  readonly #byNode = new Map<string, Allocation[]>();
  readonly #state: State;
  readonly #blueprint: Blueprint;

  constructor(state: State, blueprint: Blueprint) {
    this.#state = state;
    this.#blueprint = blueprint;
    for (const allocation of state.allocationsOf(blueprint.version.jobKey)) {
      if (!belongsTo(state, allocation, blueprint)) continue;
      if (!this.byIndex[allocation.index]?.push(allocation)) this.byIndex[allocation.index] = [allocation];
      if (!this.#byNode.get(allocation.nodeId)?.push(allocation)) this.#byNode.set(allocation.nodeId, [allocation]);
      this.#noteStopping(allocation);
    }
  }

  isOn(nodeId: string): boolean {
    return this.#byNode.has(nodeId);
  }

  /** Gives the indexes that had or have an allocation there. */
  lookAgainAt(nodeId: string): number[] {
    const before = this.#byNode.get(nodeId) ?? [];
    const after = this.#state.allocationsOn(nodeId).filter((each) => belongsTo(this.#state, each, this.#blueprint));
    // A copy, since what `filter` gives has room to grow.
    if (after.length > 0) this.#byNode.set(nodeId, after.slice());
    else this.#byNode.delete(nodeId);
    for (const allocation of before) this.stopping.delete(allocation);
    for (const allocation of after) this.#noteStopping(allocation);
    const indexes = [...new Set([...before, ...after].map(({ index }) => index))];
    for (const index of indexes) {
      const known = this.byIndex[index] ?? [];
      const kept = known.flatMap((old) =>
        old.nodeId === nodeId ? (after.find(({ id }) => id === old.id) ?? []) : old,
      );
      const all = kept.concat(after.filter((each) => each.index === index && !kept.includes(each)));
      if (all.length > 0) this.byIndex[index] = all.sort((a, b) => a.createIndex - b.createIndex);
      else delete this.byIndex[index];
    }
    return indexes;
  }

  #noteStopping(allocation: Allocation): void {
    const isStopping = allocation.intent === 'stop' && isOccupying(allocation);
    if (isStopping && this.#state.node(allocation.nodeId)?.status === 'ready') this.stopping.add(allocation);
  }
}
