import { BlockList } from 'node:net';
import os from 'node:os';
import type { RunTool } from './host-tools.ts';
import { frontendRange, removalOf } from './ruleset.ts';

/** An nftables table and its IP routes. Both are named for the node, so that agents can share a host. */
export class KernelTable {
  readonly name: string;
  readonly #run: RunTool;
  /** Without a route to an address, the kernel gives up on a connection before any rule sees it. */
  readonly #routes: readonly string[];
  #written: { readonly ruleset: string; listing?: string } | undefined;

  constructor(prefix: string, destinations: readonly string[], nodeId: string, run: RunTool) {
    this.name = `${prefix}_${nodeId.slice(0, 8)}`;
    this.#run = run;
    this.#routes = destinations.map((each) => `${each} dev lo metric ${Number.parseInt(nodeId.slice(0, 7), 16)}`);
  }

  /** Does nothing if these are the rules that it wrote last. */
  async write(ruleset: string): Promise<void> {
    if (ruleset === this.#written?.ruleset) return;
    const isFirst = !this.#written;
    if (isFirst) refuseOverlap();
    this.#written = undefined;
    // The newest table is asked first, so making ours anew puts it before any that an abandoned agent has left.
    await this.#run('nft', ['-f', '-'], isFirst ? removalOf(this.name) + ruleset : ruleset);
    if (isFirst) await this.#changeRoutes('replace');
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
    if (listing.includes('masquerade') && listing === this.#written.listing) await this.#changeRoutes('replace');
    else this.#written = undefined;
  }

  /** The next `write` makes the table anew. */
  forget(): void {
    this.#written = undefined;
  }

  async remove(): Promise<void> {
    this.#written = undefined;
    await this.#run('nft', ['-f', '-'], removalOf(this.name));
    // Deleting a route that is not there would fail.
    await this.#changeRoutes('replace', 'del');
  }

  /** Terse, which leaves out what the kernel itself puts into sets. */
  #list(): Promise<string> {
    return this.#run('nft', ['--terse', 'list', 'table', 'ip', this.name]).catch(() => '');
  }

  async #changeRoutes(...verbs: readonly string[]): Promise<void> {
    const commands = verbs.flatMap((verb) => this.#routes.map((route) => `route ${verb} ${route}\n`));
    await this.#run('ip', ['-batch', '-'], commands.join(''));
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
