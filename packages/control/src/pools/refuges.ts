import { isBatch, isSystem } from '@roost/shared/job';
import type { Blueprint } from '../rollout/allocations.ts';
import type { Outlook } from '../rollout/decision.ts';
import { gateOf, type Target } from '../rollout/target.ts';
import { anchorSetOf, isHeldByData, memberFor, whyUnfit } from '../scheduler/anchors/anchor-set.ts';
import { isAnchored } from '../scheduler/anchors/members.ts';
import { DistinctLedger } from '../scheduler/distinct.ts';
import { activeTargets } from '../scheduler/explain.ts';
import { mismatchOf, whyClosed } from '../scheduler/feasibility.ts';
import { type Occupant, occupantFor, resourcesOf, roomAmong, shortageOf } from '../scheduler/room.ts';
import { isDraining, isLive, isOccupying } from '../state/lifecycle.ts';
import type { Allocation, Node } from '../state/records.ts';

/** An allocation that a drain would have to move, and what would replace it. */
export interface Move extends Blueprint {
  readonly allocation: Allocation;
  readonly target: Target;
  /** Its own, or that of an anchor that it is tied to. */
  readonly hasData: boolean;
}

/** What a drain of one node would come to. */
export interface Evacuation {
  /** They have data on the node, or fit on no other. */
  readonly stuck: readonly Move[];
  /** Keeps the room for the rest, and closes the node, for the evacuations that are tried after this one. */
  book(): void;
}

/** Tries drains on paper, within one decision. Room that the drains under way still need is not offered again. */
export class Refuges {
  readonly #outlook: Outlook;
  readonly #closed = new Set<string>();
  readonly #roomy = new Map<Blueprint['group'], { readonly found: Node[]; readonly rest: Iterator<Node> }>();
  #booked = new Map<string, readonly Move[]>();

  constructor(outlook: Outlook, underWay: Iterable<Node>) {
    this.#outlook = outlook;
    for (const node of underWay) this.evacuate(node).book();
  }

  evacuate(node: Node): Evacuation {
    const moves = [...movesFrom(this.#outlook, node), ...(this.#booked.get(node.id) ?? [])];
    const booked = new Map(moves.length > 0 ? this.#booked : []);
    booked.delete(node.id);
    const stuck: Move[] = [];
    for (const move of moves.sort((a, b) => resourcesOf(b.group).memoryMiB - resourcesOf(a.group).memoryMiB)) {
      const refuge = move.hasData ? undefined : this.#refugeFor(move, node, booked);
      if (refuge) booked.set(refuge.id, [...(booked.get(refuge.id) ?? []), move]);
      else stuck.push(move);
    }
    const book = (): void => {
      if (moves.length > 0) this.#booked = booked;
      this.#closed.add(node.id);
    };
    return { stuck, book };
  }

  #refugeFor(move: Move, from: Node, booked: ReadonlyMap<string, readonly Move[]>): Node | undefined {
    if (isAnchored(move.target.group)) return this.#refugeForSet(move, from, booked);
    let ledger: DistinctLedger | undefined;
    for (const node of this.#nodesWithRoomFor(move)) {
      if (node.id === from.id || this.#closed.has(node.id)) continue;
      ledger ??= this.#ledgerFor(move, from, booked);
      const occupants = [
        ...this.#occupantsOf(node),
        ...(booked.get(node.id) ?? []).map((each) => occupantOf(each, node)),
      ];
      if (!ledger?.obstacleOn(node) && !shortageOf(roomAmong(node, occupants), move.group)) return node;
    }
    return undefined;
  }

  /** The first of an anchor's allocations finds room for them all, and the others follow it. */
  #refugeForSet(move: Move, from: Node, booked: ReadonlyMap<string, readonly Move[]>): Node | undefined {
    const set = anchorSetOf(this.#outlook, move.target);
    const nodes = [...this.#outlook.state.table('nodes').values()].filter(
      ({ id }) => id !== from.id && !this.#closed.has(id),
    );
    const bookedOn = (node: Node): readonly Move[] => booked.get(node.id) ?? [];
    return (
      nodes.find((node) => bookedOn(node).some(({ allocation }) => memberFor(set, allocation))) ??
      nodes.find(
        (node) =>
          !whyUnfit(
            this.#outlook,
            set,
            node,
            bookedOn(node).map((each) => occupantOf(each, node)),
          ),
      )
    );
  }

  /** Looks no further than it is asked to, and at each node once for each group. */
  *#nodesWithRoomFor({ version, group }: Move): Iterable<Node> {
    const search = this.#roomy.get(group) ?? { found: [], rest: this.#outlook.state.table('nodes').values() };
    this.#roomy.set(group, search);
    yield* search.found;
    const separatesHosts = DistinctLedger.of(version.job, group)?.separatesHosts;
    for (let next = search.rest.next(); !next.done; next = search.rest.next()) {
      const node = next.value;
      if (whyClosed(node) ?? mismatchOf(node, version.job, group)) continue;
      const occupants = this.#occupantsOf(node);
      const isTaken =
        separatesHosts && occupants.some((each) => each.jobKey === version.jobKey && each.group === group.name);
      if (isTaken || shortageOf(roomAmong(node, occupants), group)) continue;
      search.found.push(node);
      yield node;
    }
  }

  #ledgerFor(move: Move, from: Node, booked: ReadonlyMap<string, readonly Move[]>): DistinctLedger | undefined {
    const { state } = this.#outlook;
    const { jobKey, job } = move.version;
    const ledger = DistinctLedger.of(job, move.group);
    if (!ledger) return undefined;
    const staying = [...state.allocationsOf(jobKey)].filter(isLive);
    const coming = [...booked].flatMap(([nodeId, moves]) => moves.map(({ allocation }) => ({ ...allocation, nodeId })));
    for (const allocation of [...staying, ...coming]) {
      const node = state.node(allocation.nodeId);
      const isLeaving = !node || node.id === from.id || this.#closed.has(node.id) || isDraining(node);
      if (!isLeaving && allocation.jobKey === jobKey) ledger.add(node, allocation.group);
    }
    return ledger;
  }

  #occupantsOf(node: Node): Occupant[] {
    return this.#outlook.state.allocationsOn(node.id).filter(isOccupying);
  }
}

/** System jobs stop, and batch work finishes. What has a successor elsewhere needs no more room. */
function movesFrom(outlook: Outlook, node: Node): Move[] {
  const { state } = outlook;
  return state.allocationsOn(node.id).flatMap((allocation): Move[] => {
    const version = isLive(allocation) ? state.version(allocation.jobKey, allocation.jobVersion) : undefined;
    if (!version || isSystem(version.job.type) || isBatch(version.job.type)) return [];
    const target = activeTargets(outlook, allocation.jobKey).find(({ group }) => group.name === allocation.group);
    const group = version.job.groups.find(({ name }) => name === allocation.group);
    if (!target || !group) return [];
    if (isAnchored(target.group) && outlook.census(target).judge.isStray(allocation)) return [];
    const isHandedOver = ({ holder, successor }: { holder?: Allocation; successor?: Allocation }): boolean =>
      holder === allocation && successor !== undefined && successor.nodeId !== node.id;
    if (isDraining(node) && outlook.census(target).instances.some(isHandedOver)) return [];
    const blueprint = gateOf(target) === 'open' ? target : { version, group };
    const hasData =
      allocation.hasData === true || (isAnchored(target.group) && isHeldByData(anchorSetOf(outlook, target)));
    return [{ version: blueprint.version, group: blueprint.group, allocation, target, hasData }];
  });
}

function occupantOf(move: Move, node: Node): Occupant {
  return occupantFor(node, move, move.allocation.id);
}
