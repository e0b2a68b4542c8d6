import type { Blueprint } from '../../rollout/allocations.ts';
import { byName } from '../../state/canonical.ts';
import { isLive, isOccupying } from '../../state/lifecycle.ts';
import type { Allocation, Node } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { belongsTo } from '../data.ts';
import { mismatchOf, whyClosed } from '../feasibility.ts';
import { type Occupant, roomAmong, shortageOf } from '../room.ts';
import { Preference, type Zone } from './preference.ts';

/** Enough for a few rollouts at once. Any more only work out again what these would have remembered. */
const rememberedGroups = 4;

/** Remembers how the nodes look to the groups that were placed last, since a rollout asks again for each placement. */
export class Prospects {
  readonly #state: State;
  /** The one that was used last is at the end. */
  #recent: Sites[] = [];

  constructor(state: State) {
    this.#state = state;
  }

  /** With `among`, only those nodes are suitable, and the list has no others but the ones that the job is on. */
  of(blueprint: Blueprint, among?: readonly Node[]): Sites {
    const state = this.#state;
    if (among) {
      const used = [...state.allocationsOf(blueprint.version.jobKey)].flatMap(({ nodeId }) => state.node(nodeId) ?? []);
      return new Sites(state, blueprint, new Set([...among, ...used]), (node) => among.includes(node));
    }
    const known = this.#recent.find((each) => each.isOf(blueprint));
    const sites = known?.refresh() ?? new Sites(state, blueprint, state.table('nodes').values(), () => true);
    this.#recent = [...this.#recent.filter((each) => each !== sites), sites].slice(-rememberedGroups);
    return sites;
  }

  noteNode(): void {
    this.#recent = [];
  }

  noteAllocationOn(nodeId: string): void {
    for (const sites of this.#recent) sites.invalidate(nodeId);
  }
}

/** One node, as one group sees it. */
export interface Site {
  readonly node: Node;
  readonly isSuitable: boolean;
  /** The first node that the group's spreads and affinities cannot tell from this one. */
  readonly peer: Node;
  /** The group's allocations that hold room there, and the live ones of the job's other groups. */
  own: readonly Allocation[];
  kin: readonly Allocation[];
  /** The room that there is once these have gone. */
  leaving: readonly Allocation[] | undefined;
  free: number | undefined;
}

const nothing: readonly Allocation[] = [];

/** The nodes by name. A walk over them looks nothing up, which is what keeps it quick for thousands. */
export class Sites {
  readonly all: readonly Site[];
  readonly #state: State;
  readonly #blueprint: Blueprint;
  readonly #positions: ReadonlyMap<string, number>;
  readonly #stale = new Set<Site>();

  constructor(state: State, { version, group }: Blueprint, nodes: Iterable<Node>, isAllowed: (node: Node) => boolean) {
    this.#state = state;
    this.#blueprint = { version, group };
    const preference = new Preference(version.job, group);
    const peers = new Map<Zone, Node>();
    this.all = [...nodes].sort(byName).map((node) => {
      const zone = preference.zoneOf(node);
      const peer = peers.get(zone) ?? node;
      peers.set(zone, peer);
      const isSuitable = isAllowed(node) && !(whyClosed(node) ?? mismatchOf(node, version.job, group));
      return this.#fill({ node, isSuitable, peer, own: nothing, kin: nothing, leaving: undefined, free: undefined });
    });
    this.#positions = new Map(this.all.map(({ node }, position) => [node.id, position]));
  }

  isOf({ version, group }: Blueprint): boolean {
    return this.#blueprint.group === group && this.#blueprint.version.job === version.job;
  }

  positionOf(nodeId: string): number {
    return this.#positions.get(nodeId) ?? this.all.length;
  }

  /** As `freeAmong`, once those of the group's own allocations have gone. */
  freeOn(site: Site, leaving: readonly Allocation[]): number | undefined {
    const known = site.leaving;
    if (known?.length === leaving.length && leaving.every((each, at) => known[at] === each)) return site.free;
    const remaining = this.#state
      .allocationsOn(site.node.id)
      .filter((each) => isOccupying(each) && !leaving.includes(each));
    site.leaving = leaving;
    site.free = freeAmong(site.node, remaining, this.#blueprint);
    return site.free;
  }

  invalidate(nodeId: string): void {
    const site = this.all[this.positionOf(nodeId)];
    if (!site) return;
    // Let go of at once, since nothing may ever ask about this group again.
    [site.own, site.kin, site.leaving] = [nothing, nothing, undefined];
    this.#stale.add(site);
  }

  refresh(): this {
    for (const site of this.#stale) this.#fill(site);
    this.#stale.clear();
    return this;
  }

  #fill(site: Site): Site {
    const { jobKey } = this.#blueprint.version;
    for (const allocation of this.#state.allocationsOn(site.node.id)) {
      if (allocation.jobKey !== jobKey || !isOccupying(allocation)) continue;
      if (belongsTo(this.#state, allocation, this.#blueprint)) site.own = site.own.concat(allocation);
      else if (isLive(allocation)) site.kin = site.kin.concat(allocation);
    }
    return site;
  }
}

/** The share of its CPU that is free plus that of its memory. Nothing if the group would not fit. */
export function freeAmong(node: Node, occupants: readonly Occupant[], { group }: Blueprint): number | undefined {
  const room = roomAmong(node, occupants);
  if (shortageOf(room, group)) return undefined;
  return room.cpuMhz / (node.total.cpuMhz || 1) + room.memoryMiB / (node.total.memoryMiB || 1);
}
