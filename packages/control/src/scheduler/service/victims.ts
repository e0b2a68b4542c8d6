import type { Allocation, Node } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import type { Choice } from './chooser.ts';
import type { Instance } from './instance.ts';
import { costOf, type Preference, type Zone } from './preference.ts';

/** Outdated instances, from which each new allocation takes the one whose going best keeps the spread. */
export class Victims {
  readonly #preference: Preference;
  readonly #byNode = new Map<string, Set<Instance>>();
  readonly #byZone = new Map<Zone, Set<Instance>>();
  readonly #zones = new Map<Instance, Zone>();

  constructor(state: State, preference: Preference, instances: readonly Instance[]) {
    this.#preference = preference;
    for (const instance of instances) {
      const node = instance.holder && state.node(instance.holder.nodeId);
      if (!node) continue;
      const zone = preference.zoneOf(node);
      this.#zones.set(instance, zone);
      this.#byNode.set(node.id, (this.#byNode.get(node.id) ?? new Set()).add(instance));
      this.#byZone.set(zone, (this.#byZone.get(zone) ?? new Set()).add(instance));
    }
  }

  holderOn(nodeId: string): Allocation | undefined {
    return firstOf(this.#byNode.get(nodeId))?.holder;
  }

  /** One that makes room where it was missed, or else the nearest: on the node, in its zone, in the fullest zone. */
  take({ node, seatOf, passedOver }: Choice): Instance | undefined {
    const instance =
      (seatOf ? undefined : this.#on(passedOver)) ??
      this.#on(node) ??
      firstOf(this.#byZone.get(this.#preference.zoneOf(node))) ??
      this.#inFullestZone();
    const zone = instance && this.#zones.get(instance);
    if (!instance || !zone) return undefined;
    this.#byNode.get(instance.holder?.nodeId ?? '')?.delete(instance);
    const left = this.#byZone.get(zone);
    if (left?.delete(instance) && left.size === 0) this.#byZone.delete(zone);
    return instance;
  }

  #on(node: Node | undefined): Instance | undefined {
    return node && firstOf(this.#byNode.get(node.id));
  }

  #inFullestZone(): Instance | undefined {
    let fullest: { readonly cost: number; readonly instances: Set<Instance> } | undefined;
    for (const [zone, instances] of this.#byZone) {
      const cost = costOf(zone, instances.size);
      if (!fullest || cost > fullest.cost) fullest = { cost, instances };
    }
    return firstOf(fullest?.instances);
  }
}

function firstOf(instances: ReadonlySet<Instance> | undefined): Instance | undefined {
  return instances?.values().next().value;
}
