import type { AssignedPort } from '@roost/shared/allocation';
import type { Blueprint } from '../../rollout/allocations.ts';
import { compareText } from '../../state/canonical.ts';
import { isLive, isOccupying } from '../../state/lifecycle.ts';
import type { Allocation, Node, Obstacle } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { belongsTo } from '../data.ts';
import { DistinctLedger, hostTaken } from '../distinct.ts';
import { mismatchOf, whyClosed } from '../feasibility.ts';
import { missingOfferOn } from '../host-offers.ts';
import { assignPorts, type Occupant, occupantFor, roomAmong, shortageOf } from '../room.ts';
import { LazyHeap, type Rank } from './lazy-heap.ts';
import { addTo, costOf, Preference, type Zone } from './preference.ts';

export interface Situation {
  /** The group's allocations that will remain. Spread and affinity see only these; room is checked against all. */
  readonly staying: readonly Allocation[];
  /** Whether a new allocation may take the seat of one that it replaces, and whether it should when it need not. */
  readonly takeover: 'never' | 'if-full' | 'preferred';
  /** Any allocation on the node whose seat is on offer. */
  victimOn?(nodeId: string): Allocation | undefined;
  /** Whether a full node is about to have room, so that it is worth waiting for. */
  willFree(node: Node): boolean;
  /** Nodes where the group has just failed, and how many times in a row. */
  readonly failures?: ReadonlyMap<string, number>;
  readonly preference?: Preference;
  /** The only nodes to consider. Absent for all. */
  readonly among?: readonly Node[];
}

export interface Choice {
  readonly node: Node;
  /** The allocation whose seat it takes. */
  readonly seatOf?: Allocation;
  /** A better node that had no room. */
  readonly passedOver?: Node;
}

interface Candidate {
  readonly node: Node;
  readonly zone: Zone;
  /** Its place by name, which settles ties. */
  readonly position: number;
  readonly surcharge: number;
  occupants: readonly Occupant[];
  /** The group's own allocations there that will go. */
  readonly leaving: ReadonlySet<Occupant>;
  staying: number;
  rank: Rank | undefined;
}

interface Bucket {
  readonly zone: Zone;
  readonly surcharge: number;
  readonly candidates: LazyHeap<Candidate>;
}

/** After a second failure in a row, another node is better than a good spread. */
const repeatedFailureSurcharge = 1e6;
const nothing: ReadonlySet<Occupant> = new Set();

/**
 * Chooses nodes for a run of allocations of one group. The order is: spread and affinity, then away from a recent
 * failure, then fewest of the group's own, then bin packing or spreading. Each choice costs a logarithm of the nodes.
 */
export class Chooser {
  readonly preference: Preference;
  readonly #state: State;
  readonly #blueprint: Blueprint;
  readonly #situation: Situation;
  readonly #ledger: DistinctLedger | undefined;
  readonly #packs: boolean;
  readonly #candidates = new Map<string, Candidate>();
  readonly #buckets: LazyHeap<Bucket>;
  /** For each zone, a node that would have room if only the old allocations had gone. */
  readonly #blocked = new Map<Bucket, Candidate>();

  constructor(state: State, blueprint: Blueprint, situation: Situation) {
    const { version, group } = blueprint;
    this.#state = state;
    this.#blueprint = blueprint;
    this.#situation = situation;
    this.#packs = state.table('settings').get('scheduler')?.algorithm !== 'spread';
    this.preference = situation.preference ?? new Preference(version.job, group);
    this.#ledger = DistinctLedger.of(version.job, group);
    const staying = new Set(situation.staying);
    for (const allocation of state.allocationsOf(version.jobKey)) {
      const node = state.node(allocation.nodeId);
      if (!node || !(belongsTo(state, allocation, blueprint) ? staying.has(allocation) : isLive(allocation))) continue;
      this.#ledger?.add(node, allocation.group);
      if (allocation.group === group.name) addTo(this.preference.zoneOf(node), 1);
    }
    const nodes = [...(situation.among ?? state.table('nodes').values())].filter(
      (node) => !(whyClosed(node) ?? mismatchOf(node, version.job, group)),
    );
    nodes.sort((a, b) => compareText(a.name, b.name) || compareText(a.id, b.id));
    for (const [position, node] of nodes.entries()) {
      this.#candidates.set(node.id, this.#candidateOf(node, position, state, staying));
    }
    this.#buckets = new LazyHeap(this.#sortIntoBuckets(), (bucket) => {
      const best = bucket.candidates.peek();
      return best && [priceOf(bucket), ...best.rank];
    });
  }

  /** The best node. `predecessor` is the allocation to be replaced, when that is already settled. */
  choose(predecessor?: Allocation): Choice | undefined {
    const best = this.#best();
    const home = predecessor && this.#candidates.get(predecessor.nodeId);
    if (home && this.#canTakeOver(home, predecessor)) {
      const margin = best ? priceOf(home) - priceOf(best.candidate) : -1;
      const isPreferred =
        this.#situation.takeover === 'preferred' && margin === 0 && home.staying <= (best?.candidate.staying ?? 0);
      if (margin < 0 || isPreferred) return { node: home.node, seatOf: predecessor };
    }
    let passedOver: Candidate | undefined;
    for (const blocked of this.#blocked.values()) {
      if (priceOf(blocked) >= priceOf(passedOver ?? best?.candidate ?? blocked)) continue;
      passedOver = blocked;
    }
    if (!best || (passedOver && this.#situation.willFree(passedOver.node))) return undefined;
    return { node: best.candidate.node, seatOf: best.seatOf, passedOver: passedOver?.node };
  }

  /** For work that must stay with its data. */
  chooseAt(nodeId: string, predecessor: Allocation | undefined): Choice | undefined {
    const candidate = this.#candidates.get(nodeId);
    if (!candidate) return undefined;
    const isBeside = this.#obstacleNow(candidate) === undefined;
    const isAtHome = predecessor?.nodeId === nodeId && this.#canTakeOver(candidate, predecessor);
    if (isAtHome && (!isBeside || this.#situation.takeover === 'preferred'))
      return { node: candidate.node, seatOf: predecessor };
    return isBeside ? { node: candidate.node } : undefined;
  }

  /** For work with a host volume for each index: the first node that has this one's, and room. */
  chooseFor(index: number, predecessor: Allocation | undefined): Choice | undefined {
    for (const { node } of this.#candidates.values()) {
      const choice = missingOfferOn(node, this.#blueprint.group, index)
        ? undefined
        : this.chooseAt(node.id, predecessor);
      if (choice) return choice;
    }
    return undefined;
  }

  /** Books a choice, so that later ones see it, and gives the new allocation its ports. */
  claim({ node, seatOf }: Choice, id: string): AssignedPort[] {
    const { group } = this.#blueprint;
    const candidate = this.#candidates.get(node.id);
    if (!candidate) return [];
    const ports =
      group.ports.length > 0
        ? assignPorts(this.#state, roomAmong(node, candidate.occupants, seatOf?.seat), group, id, seatOf)
        : [];
    const occupant = { ...occupantFor(node, this.#blueprint, seatOf?.seat ?? id), ports };
    candidate.occupants = [...candidate.occupants, occupant];
    candidate.staying += 1;
    candidate.rank = this.#rankOf(candidate);
    addTo(candidate.zone, 1);
    this.#ledger?.add(node, group.name);
    return ports;
  }

  /** Why the node cannot take another beside all that it has. */
  obstacleOn(node: Node): Obstacle | undefined {
    const candidate = this.#candidates.get(node.id);
    const { version, group } = this.#blueprint;
    return candidate ? this.#obstacleNow(candidate) : (whyClosed(node) ?? mismatchOf(node, version.job, group));
  }

  #best(): { candidate: Candidate; seatOf?: Allocation } | undefined {
    for (;;) {
      const bucket = this.#buckets.peek()?.item;
      const candidate = bucket?.candidates.peek()?.item;
      if (!bucket || !candidate) return undefined;
      const victim = this.#situation.victimOn?.(candidate.node.id);
      const canTakeOver = victim !== undefined && this.#canTakeOver(candidate, victim);
      if (canTakeOver && this.#situation.takeover === 'preferred') return { candidate, seatOf: victim };
      if (!this.#obstacleNow(candidate)) return { candidate };
      if (canTakeOver) return { candidate, seatOf: victim };
      candidate.rank = undefined;
      const known = this.#blocked.get(bucket);
      if (!this.#ledger?.obstacleOn(candidate.node) && !(known && this.#situation.willFree(known.node)))
        this.#blocked.set(bucket, candidate);
    }
  }

  #obstacleNow({ node, occupants, leaving }: Candidate, seat?: string): Obstacle | undefined {
    const isShared = this.#ledger?.separatesHosts && [...leaving].some((occupant) => occupant.seat !== seat);
    return (
      this.#ledger?.obstacleOn(node) ??
      (isShared ? hostTaken : shortageOf(roomAmong(node, occupants, seat), this.#blueprint.group))
    );
  }

  #canTakeOver(candidate: Candidate, victim: Allocation): boolean {
    if (this.#situation.takeover === 'never') return false;
    const { node, occupants } = candidate;
    return !(
      this.#ledger?.obstacleOn(node) ?? shortageOf(roomAmong(node, occupants, victim.seat), this.#blueprint.group)
    );
  }

  #candidateOf(node: Node, position: number, state: State, staying: ReadonlySet<Allocation>): Candidate {
    const occupants = state.allocationsOn(node.id).filter(isOccupying);
    const own = occupants.filter((each) => belongsTo(state, each, this.#blueprint));
    const leaving = own.length > 0 ? new Set(own.filter((each) => !staying.has(each))) : nothing;
    const surcharge = (this.#situation.failures?.get(node.id) ?? 0) > 1 ? repeatedFailureSurcharge : 0;
    const zone = this.preference.zoneOf(node);
    const candidate: Candidate = {
      node,
      zone,
      position,
      surcharge,
      occupants,
      leaving,
      staying: own.length - leaving.size,
      rank: undefined,
    };
    candidate.rank = this.#rankOf(candidate);
    return candidate;
  }

  /** Nothing for a node that would have no room even after the rollout. */
  #rankOf({ node, occupants, leaving, staying, position }: Candidate): Rank | undefined {
    const room = roomAmong(node, leaving.size > 0 ? occupants.filter((each) => !leaving.has(each)) : occupants);
    if (shortageOf(room, this.#blueprint.group)) return undefined;
    const free = room.cpuMhz / (node.total.cpuMhz || 1) + room.memoryMiB / (node.total.memoryMiB || 1);
    const { failures, takeover, victimOn } = this.#situation;
    const mustMove = Number(!(takeover === 'preferred' && victimOn?.(node.id)));
    return [Number(failures?.has(node.id) ?? false), staying, mustMove, this.#packs ? free : -free, position];
  }

  #sortIntoBuckets(): Bucket[] {
    const byZone = new Map<Zone, Candidate[]>();
    const buckets: Bucket[] = [];
    const bucketOf = (zone: Zone, surcharge: number, members: readonly Candidate[]): Bucket => ({
      zone,
      surcharge,
      candidates: new LazyHeap(members, ({ rank }) => rank),
    });
    for (const candidate of this.#candidates.values()) {
      if (candidate.surcharge > 0) buckets.push(bucketOf(candidate.zone, candidate.surcharge, [candidate]));
      else if (!byZone.get(candidate.zone)?.push(candidate)) byZone.set(candidate.zone, [candidate]);
    }
    return [...buckets, ...[...byZone].map(([zone, members]) => bucketOf(zone, 0, members))];
  }
}

function priceOf({ zone, surcharge }: Pick<Bucket, 'zone' | 'surcharge'>): number {
  return costOf(zone) + surcharge;
}
