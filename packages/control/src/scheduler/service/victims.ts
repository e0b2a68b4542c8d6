import type { Allocation, Node } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import type { Choice } from './chooser.ts';
import type { Instance } from './instance.ts';
import { costOf, type Preference, type Zone } from './preference.ts';

const taken = -1;

/** Outdated instances, from which each new allocation takes the one whose going best keeps the spread. */
export class Victims {
  readonly #state: State;
  readonly #instances: readonly Instance[];
  /** By index: its place among the instances, or `taken`. */
  readonly #places: Int32Array;
  /** Filled only as far as is needed, since most allocations take one from their own node. */
  readonly #byZone = new Map<Zone, Set<Instance>>();
  #zoned = 0;

  constructor(state: State, instances: readonly Instance[]) {
    this.#state = state;
    this.#instances = instances;
    this.#places = new Int32Array(instances.reduce((size, { index }) => Math.max(size, index + 1), 0)).fill(taken);
    for (const [place, { index }] of instances.entries()) this.#places[index] = place;
  }

  /** The first that one of these allocations holds. */
  among(allocations: readonly Allocation[]): Instance | undefined {
    let first = this.#instances.length;
    for (const allocation of allocations) {
      const place = this.#places[allocation.index] ?? taken;
      if (place !== taken && place < first && this.#instances[place]?.holder === allocation) first = place;
    }
    return this.#instances[first];
  }

  /** One that makes room where it was missed, or else the nearest: on the node, in its zone, in the fullest zone. */
  take({ node, seatOf, passedOver }: Choice, preference: Preference): Instance | undefined {
    const instance =
      (seatOf ? undefined : this.#on(passedOver)) ??
      this.#on(node) ??
      this.#in(preference.zoneOf(node), preference) ??
      this.#inFullestZone();
    const zone = instance && this.#zoneOf(instance, preference);
    if (!instance || !zone) return undefined;
    this.#places[instance.index] = taken;
    this.#byZone.get(zone)?.delete(instance);
    return instance;
  }

  #on(node: Node | undefined): Instance | undefined {
    return node && this.among(this.#state.allocationsOn(node.id));
  }

  /** If it finds none, every instance has been put in its zone. */
  #in(wanted: Zone, preference: Preference): Instance | undefined {
    while (!this.#byZone.get(wanted)?.size && this.#zoned < this.#instances.length) {
      const instance = this.#instances[this.#zoned++];
      const zone = instance && this.#zoneOf(instance, preference);
      if (!instance || !zone) continue;
      const members = this.#byZone.get(zone) ?? new Set<Instance>();
      this.#byZone.set(zone, this.#places[instance.index] === taken ? members : members.add(instance));
    }
    return firstIn(this.#byZone.get(wanted));
  }

  #inFullestZone(): Instance | undefined {
    let fullest: { readonly cost: number; readonly instances: Set<Instance> } | undefined;
    for (const [zone, instances] of this.#byZone) {
      const cost = costOf(zone, instances.size);
      if (instances.size > 0 && (!fullest || cost > fullest.cost)) fullest = { cost, instances };
    }
    return firstIn(fullest?.instances);
  }

  #zoneOf({ holder }: Instance, preference: Preference): Zone | undefined {
    const node = holder && this.#state.node(holder.nodeId);
    return node && preference.zoneOf(node);
  }
}

function firstIn(instances: ReadonlySet<Instance> | undefined): Instance | undefined {
  return instances?.values().next().value;
}
