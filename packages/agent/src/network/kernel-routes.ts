import { BlockList } from 'node:net';
import os from 'node:os';
import type { Route } from '@roost/shared/frontend';
import type { RunTool } from './host-tools.ts';
import { frontendRange, removalOf, rulesetOf, type Shortcut } from './ruleset.ts';

/** One agent's nftables table and IP route. Both are named for its node, so that agents can share a host. */
export class KernelRoutes {
  readonly #run: RunTool;
  readonly #table: string;
  /** Without a route to an address, the kernel gives up on a connection before any rule sees it. */
  readonly #route: readonly string[];
  #written: { readonly ruleset: string; listing?: string } | undefined;

  constructor(nodeId: string, run: RunTool) {
    this.#run = run;
    this.#table = `roost_${nodeId.slice(0, 8)}`;
    this.#route = [frontendRange, 'dev', 'lo', 'metric', String(Number.parseInt(nodeId.slice(0, 7), 16))];
  }

  /** Does nothing if these are the rules that it wrote last. */
  async write(routes: readonly Route[], shortcuts: readonly Shortcut[]): Promise<void> {
    const ruleset = rulesetOf(this.#table, routes, shortcuts);
    if (ruleset === this.#written?.ruleset) return;
    const isFirst = !this.#written;
    if (isFirst) refuseOverlap();
    this.#written = undefined;
    // The newest table is asked first, so making ours anew puts it before any that an abandoned agent has left.
    await this.#run('nft', ['-f', '-'], isFirst ? removalOf(this.#table) + ruleset : ruleset);
    if (isFirst) await this.#addRoute();
    this.#written = { ruleset };
  }

  /** Notes how the kernel shows what was just written, for `verify`. */
  async memorize(): Promise<void> {
    if (this.#written) this.#written.listing ??= await this.#list();
  }

  /** If something else has changed the table, such as a reload of the firewall, the next `write` restores it. */
  async verify(): Promise<void> {
    if (!this.#written) return;
    const listing = await this.#list();
    if (listing.includes('masquerade') && listing === this.#written.listing) await this.#addRoute();
    else this.#written = undefined;
  }

  async remove(): Promise<void> {
    this.#written = undefined;
    await this.#run('nft', ['-f', '-'], removalOf(this.#table));
    // Deleting a route that is not there would fail.
    await this.#addRoute();
    await this.#run('ip', ['route', 'del', ...this.#route]);
  }

  #list(): Promise<string> {
    return this.#run('nft', ['list', 'table', 'ip', this.#table]).catch(() => '');
  }

  async #addRoute(): Promise<void> {
    await this.#run('ip', ['route', 'replace', ...this.#route]);
  }
}

/** The rules would cut such a host off from its own network. */
function refuseOverlap(): void {
  const [network = '', bits] = frontendRange.split('/');
  const range = new BlockList();
  range.addSubnet(network, Number(bits));
  for (const [name, addresses = []] of Object.entries(os.networkInterfaces())) {
    if (!addresses.some(({ address }) => range.check(address))) continue;
    throw new Error(`The interface ${name} has an address in ${frontendRange}, which Services use. Renumber it.`);
  }
}
