import type { Pool } from '@roost/shared/pool';
import { shellWord } from '@roost/shared/words';
import type { ObservedServer } from '../autopilot/observe.ts';
import type { Outlook } from '../rollout/decision.ts';
import { releaseAdvice } from '../scheduler/service/explain.ts';
import { failureOf, type Instance } from '../scheduler/service/instance.ts';
import { isDraining, isServing } from '../state/lifecycle.ts';
import type { Node } from '../state/records.ts';
import { isUpdating, mayReboot } from './member.ts';
import { type Move, Refuges } from './refuges.ts';
import { type Target, versionNext, whyUnable } from './target.ts';
import { whyVotersNeed } from './voters.ts';

export const stoppedInPlace = 'it cannot move, and its host is being updated';

/** Why a node cannot start, as a clause. */
export interface Blocker {
  readonly reason: string;
  /** It will not go away by itself. */
  readonly needsOperator: boolean;
}

/** Decides which nodes may start, within one decision. Each that does is taken into account for the next. */
export class Turns {
  readonly #outlook: Outlook;
  readonly #servers: readonly ObservedServer[];
  readonly #started: Node[];
  readonly #startedIds: Set<string>;
  readonly #overdue: Node[];
  #refuges: Refuges | undefined;

  constructor(outlook: Outlook, servers: readonly ObservedServer[]) {
    this.#outlook = outlook;
    this.#servers = servers;
    this.#started = [...outlook.state.rosters.busy].filter((node) => isUpdating(node) && !node.update?.upgrade);
    this.#overdue = [...outlook.state.rosters.busy].filter((node) => !isUpdating(node) && mayReboot(node));
    this.#startedIds = new Set(this.#started.map(({ id }) => id));
  }

  blockerOf(node: Node, pool: Pool): Blocker | undefined {
    const { target } = this.#outlook.state.rosters.of(pool.name);
    const absence = whyAbsent(node, target);
    if (absence) return { reason: absence, needsOperator: true };
    // An upgrade moves no work, and stops no server.
    if (versionNext(node, target) !== undefined) return undefined;
    const voters = whyVotersNeed(node, this.#servers, this.#rivals());
    if (voters) return { reason: voters, needsOperator: false };
    const { stuck } = this.#paper().evacuate(node);
    const first = stuck.find(({ hasData }) => hasData) ?? stuck[0];
    if (!first) return undefined;
    // A node that is about to return may have the room, which beats both an alarm and downtime.
    if (!first.hasData && this.#started.length > 0)
      return { reason: `${nameOf(first)} has no room elsewhere while other nodes are updated`, needsOperator: false };
    const cause = first.hasData
      ? `${nameOf(first)} has its data there${releaseAdvice(this.#outlook.state, first.allocation)}`
      : `${nameOf(first)} fits on no other node`;
    if (!pool.allowsDowntime) {
      const fix = `${first.hasData ? '' : 'add room, or '}set allow_downtime = true on the pool`;
      return { reason: `its drain could never finish, since ${cause}; ${fix}`, needsOperator: true };
    }
    if (!node.isEligible) {
      const fix = `roost node eligibility -enable ${shellWord(node.name)}`;
      return { reason: `${cause}, and could not return to an ineligible node: ${fix}`, needsOperator: true };
    }
    const reason = whyNotStop(this.#outlook, stuck, this.#startedIds);
    return reason === undefined ? undefined : { reason, needsOperator: false };
  }

  give(node: Node): void {
    this.#paper().evacuate(node).book();
    this.#started.push(node);
    this.#startedIds.add(node.id);
  }

  *#rivals(): Iterable<Node> {
    yield* this.#started;
    yield* this.#overdue;
  }

  #paper(): Refuges {
    this.#refuges ??= new Refuges(this.#outlook, this.#started.filter(isDraining));
    return this.#refuges;
  }
}

export function whyAbsent(node: Node, target: Target): string | undefined {
  if (node.status === 'down') return 'it is down';
  if (node.drain?.status === 'draining') return 'an operator is draining it';
  return whyUnable(node, target);
}

/**
 * Work that stops in place keeps to its group's migrate limit, as far as one node can: all that is on it stops together.
 * What is on the `doomed` nodes counts as stopped already.
 */
export function whyNotStop(outlook: Outlook, stuck: readonly Move[], doomed: ReadonlySet<string>): string | undefined {
  const stopping = new Set(stuck.map(({ allocation }) => allocation));
  const nodeIds = [...stopping].map(({ nodeId }) => nodeId);
  const drainingIds = new Set(nodeIds.filter((id) => isDraining(outlook.state.node(id))));
  const isOut = (instance: Instance): boolean => {
    const { holder, absent, last } = instance;
    if (holder) return !stopping.has(holder) && (!isServing(holder) || doomed.has(holder.nodeId));
    const ended = failureOf(instance) ?? (last?.stopReason === stoppedInPlace ? last : undefined);
    // What has ended on this very node cannot come back before its drain is over, so the drain must not wait for it.
    return absent.length > 0 || (ended !== undefined && !drainingIds.has(ended.nodeId));
  };
  for (const move of stuck.filter(({ allocation }) => isServing(allocation))) {
    const { counted } = outlook.census(move.target);
    const out = counted.filter(isOut).length;
    const own = counted.filter(({ holder }) => holder && stopping.has(holder)).length;
    if (out > 0 && out + own > (move.target.group.migrate?.maxParallel || Number.POSITIVE_INFINITY))
      return `${nameOf(move)} must stop, and its migrate block waits for the rest of its group to be healthy`;
  }
  return undefined;
}

function nameOf({ version, allocation }: Move): string {
  return `${version.job.id}.${allocation.group}[${allocation.index}]`;
}
