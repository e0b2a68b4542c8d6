import { compareText } from '@roost/shared/text-order';
import { labelsOf } from '../../pools/member.ts';
import { isOnTarget, type Target } from '../../rollout/target.ts';
import { isAvailable } from '../../state/lifecycle.ts';
import type { Allocation } from '../../state/records.ts';
import type { Slot } from './slot.ts';

/** The nodes that wait for their turn to be updated, in an order that depends on the state alone. */
export class TurnQueue {
  readonly #waiting = new Map<string, Ticket>();
  readonly #lines = new Map<string, Line>();
  readonly #target: Target;

  constructor(target: Target) {
    this.#target = target;
  }

  update(nodeId: string, slot: Slot | undefined): void {
    const rank = slot && rankOf(slot, this.#target);
    if (!slot || rank === undefined) {
      this.#waiting.delete(nodeId);
      return;
    }
    const { name, datacenter } = slot.node;
    const held = this.#waiting.get(nodeId);
    if (held?.rank === rank && held.name === name && held.datacenter === datacenter) return;
    const ticket = { nodeId, rank, name, datacenter };
    const line = this.#lines.get(datacenter) ?? { tickets: [], isSorted: false };
    line.tickets.push(ticket);
    line.isSorted = false;
    this.#waiting.set(nodeId, ticket);
    this.#lines.set(datacenter, line);
    // Tickets are cancelled lazily. This keeps the cancelled ones from piling up in a queue that nobody reads.
    if (line.tickets.length > 2 * this.#waiting.size + 16) this.#tidy(line);
  }

  /** Node ids, first turn first. Among equals, the datacenter with the least `load` goes first, and gains one. */
  *order(load?: ReadonlyMap<string, number>): Generator<string> {
    const cursors = [...this.#lines].map(([datacenter, line]) => {
      if (!line.isSorted) this.#tidy(line);
      for (let last = line.tickets.at(-1); last && !this.#isValid(last); last = line.tickets.at(-1)) line.tickets.pop();
      return { tickets: line.tickets, at: line.tickets.length - 1, load: load?.get(datacenter) ?? 0 };
    });
    for (;;) {
      let best: { cursor: (typeof cursors)[number]; ticket: Ticket } | undefined;
      for (const cursor of cursors) {
        let ticket = cursor.tickets[cursor.at];
        while (ticket && !this.#isValid(ticket)) ticket = cursor.tickets[--cursor.at];
        if (!ticket) continue;
        const order =
          best && (ticket.rank - best.ticket.rank || cursor.load - best.cursor.load || compare(ticket, best.ticket));
        if (order === undefined || order < 0) best = { cursor, ticket };
      }
      if (!best) return;
      best.cursor.at -= 1;
      if (load) best.cursor.load += 1;
      yield best.ticket.nodeId;
    }
  }

  #tidy(line: Line): void {
    line.tickets = line.tickets.filter((ticket) => this.#isValid(ticket)).sort((a, b) => compare(b, a));
    line.isSorted = true;
  }

  #isValid(ticket: Ticket): boolean {
    return this.#waiting.get(ticket.nodeId) === ticket;
  }
}

interface Ticket {
  readonly nodeId: string;
  readonly rank: number;
  readonly name: string;
  readonly datacenter: string;
}

/** One datacenter's tickets, the first turn last. */
interface Line {
  tickets: Ticket[];
  isSorted: boolean;
}

/**
 * First go the nodes that an earlier deployment has left unavailable, or they would be down beside this one's. Then
 * its other canaries, then what is broken anyway, then nodes that volunteer.
 */
function rankOf({ kind, serving, last, node }: Slot, target: Target): number | undefined {
  if (kind === 'empty' && last?.role === 'canary') return 0;
  if (kind === 'empty' && last && !isOnTarget(last, target) && hasLeftGap(last)) return 0;
  if (kind !== 'outdated' || !serving) return undefined;
  const isUnproven = serving.holdsTurn || serving.role === 'canary' || serving.health === 'unhealthy';
  if (!isAvailable(serving)) return isUnproven ? 0 : 2;
  if (serving.role === 'canary') return 1;
  return labelsOf(node).canary === 'true' ? 3 : 4;
}

/** It was unhealthy, or was to follow another allocation and had yet to prove itself. */
function hasLeftGap({ health, previousId }: Allocation): boolean {
  return health === 'unhealthy' || (health === 'pending' && previousId !== undefined);
}

function compare(a: Ticket, b: Ticket): number {
  return a.rank - b.rank || compareText(a.name, b.name) || compareText(a.nodeId, b.nodeId);
}
