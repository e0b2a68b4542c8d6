import type { Clock } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { RouteTable } from '../catalog/route-table.ts';
import type { Cluster } from '../cluster.ts';
import { identityOf } from '../security/identity.ts';
import type { Applied } from '../state/changes.ts';
import { Withdrawals } from './withdrawals.ts';

/** A connected agent. */
export interface Router {
  sendRoutes(frameText: string): void;
}

/** Tells every agent the routes, and knows when none of them leads to an allocation any more. */
export class Routing {
  readonly #cluster: Cluster;
  readonly #log: Logger;
  readonly #routers = new Set<Router>();
  readonly #withdrawals: Withdrawals<Router>;
  #table: RouteTable;
  /** The latest commit that the table has been told of. */
  #index = 0;
  #published: { readonly frameText: string; readonly allocationIds: ReadonlySet<string> } | undefined;
  /** A round of publishing has yet to look at the table. */
  #isRoundWaiting = false;
  #latestRound = Promise.resolve();

  constructor(parts: { readonly cluster: Cluster; readonly clock: Clock; readonly log: Logger }) {
    this.#cluster = parts.cluster;
    this.#withdrawals = new Withdrawals(parts.clock);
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
    this.#withdrawals.confirm(router, index);
  }

  /** Resolves once no agent routes to these allocations, whose stop must have been committed already. */
  async whenWithdrawn(allocationIds: readonly string[]): Promise<void> {
    if (allocationIds.some((id) => this.#published?.allocationIds.has(id))) await this.#latestRound;
    await this.#withdrawals.whenEnded(allocationIds);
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
    this.#withdrawals.begin(index, new Set(gone), this.#routers);
    for (const router of this.#routers) router.sendRoutes(this.#published.frameText);
  }
}
