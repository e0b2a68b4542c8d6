import type { Affinity, Group, Job, Spread } from '@roost/shared/job';
import type { Node } from '../../state/records.ts';
import { meetsConstraint, resolveOperand } from '../constraints.ts';

/** Nodes that a group's spreads and affinities cannot tell apart. */
export interface Zone {
  readonly pull: number;
  readonly shares: readonly Share[];
}

/** The allocations that one value of one spread has, and what each costs. */
interface Share {
  count: number;
  readonly price: number;
}

/** Makes a value that was given no share the last resort. */
const unwantedPrice = 1e9;

/**
 * What a group's spreads and affinities make of each node, as a cost: the next allocation goes where it is least.
 * Each allocation adds the spread's weight to its value's cost, and an affinity takes its weight off. So with a spread
 * of 50, an affinity of 100 is worth a lead of two. A target scales the price: at 75% and 25% the second value costs
 * three times the first, and eight allocations end 6 and 2.
 */
export class Preference {
  readonly #affinities: readonly Affinity[];
  readonly #spreads: readonly { readonly spread: Spread; readonly shares: Map<string | undefined, Share> }[];
  readonly #zones = new Map<string, Zone>();
  readonly #zonesByNode = new Map<string, Zone>();

  constructor(job: Job, group: Group, spreads = spreadsOf(job, group)) {
    this.#affinities = [job, group, ...group.tasks].flatMap(({ affinities }) => affinities ?? []);
    this.#spreads = spreads.map((spread) => ({ spread, shares: new Map() }));
  }

  zoneOf(node: Node): Zone {
    let zone = this.#zonesByNode.get(node.id);
    if (zone) return zone;
    const pull = this.#affinities.reduce((sum, each) => sum + (meetsConstraint(node, each) ? each.weight : 0), 0);
    const values = this.#spreads.map(({ spread }) => spreadValueOf(spread, node));
    const name = JSON.stringify([pull, values]);
    zone = this.#zones.get(name) ?? {
      pull,
      shares: this.#spreads.map(({ spread, shares }, at) => {
        const share = shares.get(values[at]) ?? { count: 0, price: priceOf(spread, values[at]) };
        shares.set(values[at], share);
        return share;
      }),
    };
    this.#zones.set(name, zone);
    this.#zonesByNode.set(node.id, zone);
    return zone;
  }
}

/** For deciding what should go. A group with no spread block is evened out over the nodes. */
export function evenPreference(job: Job, group: Group): Preference {
  const spreads = spreadsOf(job, group);
  return new Preference(
    job,
    group,
    spreads.length > 0 ? spreads : [{ attribute: '${node.unique.id}', weight: 1, targets: [] }],
  );
}

export function spreadsOf(job: Job, group: Group): Spread[] {
  return [...(job.spreads ?? []), ...(group.spreads ?? [])];
}

/** The cost of one more allocation, supposing that the zone had `extra` beyond those counted. */
export function costOf({ pull, shares }: Zone, extra = 0): number {
  let cost = -pull;
  // The half makes the rounding fair to small shares and large alike.
  for (const { count, price } of shares) cost += (count + extra + 0.5) * price;
  return cost;
}

export function addTo({ shares }: Zone, count: number): void {
  for (const share of shares) share.count += count;
}

/** Values that no target names are all `*`. */
function spreadValueOf({ attribute, targets }: Spread, node: Node): string | undefined {
  const value = resolveOperand(node, attribute);
  return value === undefined || targets.length === 0 || targets.some((target) => target.value === value) ? value : '*';
}

function priceOf({ weight, targets }: Spread, value: string | undefined): number {
  if (value === undefined) return unwantedPrice;
  if (targets.length === 0) return weight;
  const rest = 100 - targets.reduce((sum, { percent }) => sum + percent, 0);
  const percent = (targets.find((target) => target.value === value)?.percent ?? 0) + (value === '*' ? rest : 0);
  const values = targets.length + Number(rest > 0);
  return percent > 0 ? (weight * 100) / (percent * values) : unwantedPrice;
}
