import type { Clock } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { RouteTable } from '../catalog/route-table.ts';
import type { Cluster } from '../cluster.ts';
import { identityOf } from '../security/identity.ts';
import type { Applied } from '../state/changes.ts';

/** How long a stop waits for an agent that does not confirm its new routes. */
export const maxWithdrawalMs = 2000;

/** A connected agent. */
export interface Router {
  sendRoutes(frameText: string): void;
}

/** Allocations that have left the routes, while some agent may still send traffic to them. */
interface Withdrawal {
  readonly index: number;
  readonly allocationIds: ReadonlySet<string>;
  readonly awaited: Set<Router>;
  readonly ended: Promise<void>;
  end(): void;
}

/** Tells every agent the routes, and knows when none of them leads to an allocation any more. */
export class Routing {
  readonly #cluster: Cluster;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #routers = new Set<Router>();
  readonly #withdrawals = new Set<Withdrawal>();
  #table: RouteTable;
  /** The latest commit that the table has been told of. */
  #index = 0;
  #published: { readonly frameText: string; readonly allocationIds: ReadonlySet<string> } | undefined;
  /** A round of publishing has yet to look at the table. */
  #isRoundWaiting = false;
  #latestRound = Promise.resolve();

  constructor(parts: { readonly cluster: Cluster; readonly clock: Clock; readonly log: Logger }) {
    this.#cluster = parts.cluster;
    this.#clock = parts.clock;
    this.#log = parts.log;
    this.#table = new RouteTable(parts.cluster.state);
  }

  startOver(): void {
    const { state } = this.#cluster;
    this.#table = new RouteTable(state);
    this.#index = state.index;
    // An agent that was away when the last frontend went must still hear that there are none.
    if (identityOf(state).hasHadFrontends) this.#publishSoon();
  }

  note(index: number, changes: readonly Applied[]): void {
    this.#index = index;
    if (this.#table.note(changes)) this.#publishSoon();
  }

  add(router: Router): void {
    this.#routers.add(router);
    if (this.#published) router.sendRoutes(this.#published.frameText);
  }

  remove(router: Router): void {
    this.#routers.delete(router);
    this.confirm(router, Number.POSITIVE_INFINITY);
  }

  confirm(router: Router, index: number): void {
    for (const withdrawal of this.#withdrawals) {
      if (index >= withdrawal.index) withdrawal.awaited.delete(router);
      if (withdrawal.awaited.size === 0) withdrawal.end();
    }
  }

  /** Resolves once no agent routes to these allocations, whose stop must have been committed already. */
  async whenWithdrawn(allocationIds: readonly string[]): Promise<void> {
    const hasAny = (ids: ReadonlySet<string> | undefined): boolean => allocationIds.some((id) => ids?.has(id));
    if (hasAny(this.#published?.allocationIds)) await this.#latestRound;
    const pending = [...this.#withdrawals].filter((withdrawal) => hasAny(withdrawal.allocationIds));
    await Promise.all(pending.map(({ ended }) => ended));
  }

  /** One round is under way at a time. However many changes come meanwhile, one more follows it. */
  #publishSoon(): void {
    if (this.#isRoundWaiting) return;
    this.#isRoundWaiting = true;
    this.#latestRound = this.#latestRound
      .then(() => this.#publish())
      .catch((error) => this.#log.warn({ reason: messageOf(error) }, 'Could not send the routes'));
  }

  async #publish(): Promise<void> {
    this.#isRoundWaiting = false;
    const { index, routes, allocationIds } = await this.#cluster.read(() => ({
      index: this.#index,
      routes: this.#table.routes(),
      allocationIds: this.#table.allocationIds(),
    }));
    const gone = [...(this.#published?.allocationIds ?? [])].filter((id) => !allocationIds.has(id));
    this.#published = { frameText: JSON.stringify({ type: 'routes', index, routes }), allocationIds };
    if (gone.length > 0 && this.#routers.size > 0) this.#withdraw(index, new Set(gone));
    for (const router of this.#routers) router.sendRoutes(this.#published.frameText);
  }

  #withdraw(index: number, allocationIds: ReadonlySet<string>): void {
    let release = (): void => {};
    const ended = new Promise<void>((resolve) => {
      release = resolve;
    });
    const end = (): void => {
      cancelDeadline();
      this.#withdrawals.delete(withdrawal);
      release();
    };
    const withdrawal: Withdrawal = { index, allocationIds, awaited: new Set(this.#routers), ended, end };
    const cancelDeadline = this.#clock.after(maxWithdrawalMs, end);
    this.#withdrawals.add(withdrawal);
  }
}
