import type { AssignedPort } from '@roost/shared/allocation';
import type { Blueprint } from '../../rollout/allocations.ts';
import { isOccupying } from '../../state/lifecycle.ts';
import type { Allocation, Node, Obstacle } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { DistinctLedger, hostTaken } from '../distinct.ts';
import { mismatchOf, whyClosed } from '../feasibility.ts';
import { missingOfferOn } from '../host-offers.ts';
import { assignPorts, type Occupant, occupantFor, roomAmong, shortageOf } from '../room.ts';
import { LazyHeap, type Rank } from './lazy-heap.ts';
import { addTo, costOf, Preference, type Zone } from './preference.ts';
import { freeAmong, type Prospects, type Sites } from './prospects.ts';

export interface Situation {
  readonly prospects: Prospects;
  /** The group's allocations that will remain. Spread and affinity see only these; room is checked against all. */
  readonly staying: readonly Allocation[];
  /** Whether a new allocation may take the seat of one that it replaces, and whether it should when it need not. */
  readonly takeover: 'never' | 'if-full' | 'preferred';
  /** Any of the group's allocations on one node whose seat is on offer. */
  victimAmong?(allocations: readonly Allocation[]): Allocation | undefined;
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
  /** Looked up when it is first needed, which for most nodes is never. */
  occupants: readonly Occupant[] | undefined;
  /** The group's allocations there, and those of them that will go. */
  readonly own: readonly Allocation[];
  readonly leaving: readonly Occupant[];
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
const nothing: readonly Allocation[] = [];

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
  readonly #sites: Sites;
  /** One for each site that is suitable, in its place. */
  readonly #candidates: readonly (Candidate | undefined)[];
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
    this.#sites = situation.prospects.of(blueprint, situation.among);
    this.#candidates = this.#findCandidates();
    this.#buckets = new LazyHeap(this.#sortIntoBuckets(), (bucket) => {
      const best = bucket.candidates.peek();
      return best && [priceOf(bucket), ...best.rank];
    });
  }

  /** The best node. `predecessor` is the allocation to be replaced, when that is already settled. */
  choose(predecessor?: Allocation): Choice | undefined {
    const best = this.#best();
    const home = predecessor && this.#candidateOn(predecessor.nodeId);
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
    const candidate = this.#candidateOn(nodeId);
    if (!candidate) return undefined;
    const isBeside = this.#obstacleNow(candidate) === undefined;
    const isAtHome = predecessor?.nodeId === nodeId && this.#canTakeOver(candidate, predecessor);
    if (isAtHome && (!isBeside || this.#situation.takeover === 'preferred'))
      return { node: candidate.node, seatOf: predecessor };
    return isBeside ? { node: candidate.node } : undefined;
  }

  /** For work with a host volume for each index: the first node that has this one's, and room. */
  chooseFor(index: number, predecessor: Allocation | undefined): Choice | undefined {
    for (const { node } of this.#sites.all.filter(({ isSuitable }) => isSuitable)) {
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
    const candidate = this.#candidateOn(node.id);
    if (!candidate) return [];
    const ports =
      group.ports.length > 0
        ? assignPorts(this.#state, roomAmong(node, this.#occupantsOf(candidate), seatOf?.seat), group, id, seatOf)
        : [];
    const occupant = { ...occupantFor(node, this.#blueprint, seatOf?.seat ?? id), ports };
    candidate.occupants = [...this.#occupantsOf(candidate), occupant];
    candidate.staying += 1;
    const remaining = candidate.occupants.filter((each) => !candidate.leaving.includes(each));
    candidate.rank = this.#rankOf(candidate, freeAmong(node, remaining, this.#blueprint));
    addTo(candidate.zone, 1);
    this.#ledger?.add(node, group.name);
    return ports;
  }

  /** Why the node cannot take another beside all that it has. */
  obstacleOn(node: Node): Obstacle | undefined {
    const candidate = this.#candidateOn(node.id);
    const { version, group } = this.#blueprint;
    return candidate ? this.#obstacleNow(candidate) : (whyClosed(node) ?? mismatchOf(node, version.job, group));
  }

  #best(): { candidate: Candidate; seatOf?: Allocation } | undefined {
    for (;;) {
      const bucket = this.#buckets.peek()?.item;
      const candidate = bucket?.candidates.peek()?.item;
      if (!bucket || !candidate) return undefined;
      const victim = this.#situation.victimAmong?.(candidate.own);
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

  #obstacleNow(candidate: Candidate): Obstacle | undefined {
    const { node, leaving } = candidate;
    const isShared = this.#ledger?.separatesHosts && leaving.length > 0;
    return (
      this.#ledger?.obstacleOn(node) ??
      (isShared ? hostTaken : shortageOf(roomAmong(node, this.#occupantsOf(candidate)), this.#blueprint.group))
    );
  }

  #canTakeOver(candidate: Candidate, victim: Allocation): boolean {
    if (this.#situation.takeover === 'never') return false;
    const [node, occupants] = [candidate.node, this.#occupantsOf(candidate)];
    return !(
      this.#ledger?.obstacleOn(node) ?? shortageOf(roomAmong(node, occupants, victim.seat), this.#blueprint.group)
    );
  }

  #occupantsOf(candidate: Candidate): readonly Occupant[] {
    candidate.occupants ??= this.#state.allocationsOn(candidate.node.id).filter(isOccupying);
    return candidate.occupants;
  }

  #candidateOn(nodeId: string): Candidate | undefined {
    return this.#candidates[this.#sites.positionOf(nodeId)];
  }

  /** Also books what stays of the job, on every node. */
  #findCandidates(): (Candidate | undefined)[] {
    const { failures, preference, staying } = this.#situation;
    const stayers = new Array<Allocation>(staying.reduce((size, { index }) => Math.max(size, index + 1), 0));
    for (const allocation of staying) stayers[allocation.index] = allocation;
    const stays = (allocation: Allocation): boolean => stayers[allocation.index] === allocation;
    return this.#sites.all.map((site, position) => {
      const { node, own, kin } = site;
      const zone = this.preference.zoneOf(preference ? node : site.peer);
      let stayingCount = 0;
      for (const { group } of kin) this.#ledger?.add(node, group);
      for (const allocation of own) {
        if (!stays(allocation)) continue;
        stayingCount += 1;
        this.#ledger?.add(node, allocation.group);
        if (allocation.group === this.#blueprint.group.name) addTo(zone, 1);
      }
      if (!site.isSuitable) return undefined;
      const leaving =
        stayingCount === own.length ? nothing : stayingCount > 0 ? own.filter((each) => !stays(each)) : own;
      const candidate: Candidate = {
        node,
        zone,
        position,
        surcharge: failures?.size && (failures.get(node.id) ?? 0) > 1 ? repeatedFailureSurcharge : 0,
        occupants: undefined,
        own,
        leaving,
        staying: stayingCount,
        rank: undefined,
      };
      candidate.rank = this.#rankOf(candidate, this.#sites.freeOn(site, leaving));
      return candidate;
    });
  }

  /** Nothing for a node that would have no room even after the rollout. */
  #rankOf({ node, own, staying, position }: Candidate, free: number | undefined): Rank | undefined {
    if (free === undefined) return undefined;
    const { failures, takeover, victimAmong } = this.#situation;
    const mustMove = Number(!(takeover === 'preferred' && victimAmong?.(own)));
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
    for (const candidate of this.#candidates) {
      if (!candidate) continue;
      if (candidate.surcharge > 0) buckets.push(bucketOf(candidate.zone, candidate.surcharge, [candidate]));
      else if (!byZone.get(candidate.zone)?.push(candidate)) byZone.set(candidate.zone, [candidate]);
    }
    return [...buckets, ...[...byZone].map(([zone, members]) => bucketOf(zone, 0, members))];
  }
}

function priceOf({ zone, surcharge }: Pick<Bucket, 'zone' | 'surcharge'>): number {
  return costOf(zone) + surcharge;
}
