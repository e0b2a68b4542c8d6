import { messageOf, systemCodeOf } from '@roost/shared/errors';
import type { SocketAddress } from '@roost/shared/socket-address';
import type { KernelTable } from '../../network/kernel-table.ts';
import { resolverRuleset, resolverTable } from '../../network/resolver-ruleset.ts';
import { repairIntervalMs } from '../../network/router.ts';
import { resolverAddresses } from '../../network/ruleset.ts';
import type { Directory } from '../directory.ts';
import type { DiscoveryOptions } from '../options.ts';
import { Forwarder } from './forwarder.ts';
import { HostNetwork } from './host-network.ts';
import { type DnsListener, listenForDns } from './listener.ts';
import type { Sources } from './responder.ts';
import { zonesOf } from './zones.ts';

/** Consul has 8600. The next ones are for when another agent or program on this host has this one. */
const firstPort = 8653;
const lastPort = firstPort + 20;
/** Comparing the rules starts two programs. In between, it is enough that a datagram still finds its way. */
const repairsPerComparison = 60;

/** The agent's DNS: its sockets, and the kernel's rules that lead containers to one of them. */
export class NameServer {
  readonly #options: DiscoveryOptions;
  readonly #host: HostNetwork;
  readonly #sources: Sources;
  readonly #table: KernelTable;
  readonly #listeners: DnsListener[] = [];
  #repairs = 0;
  #repairing = Promise.resolve();
  #cancelRepair: (() => void) | undefined;

  constructor(options: DiscoveryOptions, directory: Directory) {
    this.#options = options;
    this.#host = new HostNetwork(options.clock);
    this.#table = resolverTable(options.nodeId, options.run);
    const forwarder = new Forwarder(() => this.#upstreams());
    this.#sources = {
      zones: zonesOf(directory),
      forward: (query, transport) => forwarder.forward(query, transport),
      mayForwardFor: (client) => this.#host.isLocal(client),
    };
  }

  async listen(at: SocketAddress): Promise<void> {
    this.#listeners.push(await listenForDns(at, this.#sources));
  }

  /** Resolves once port 53 of `resolverAddresses` answers, and keeps it so. */
  async serveContainers(): Promise<void> {
    // The address can be bound only once the table's routes exist.
    await this.#write(firstPort);
    const port = await this.#listenOnFreePort();
    // Making the table anew forgets that the agent was down.
    this.#table.forget();
    await this.#write(port);
    this.#repairLater(port);
  }

  /** Leaves the rules in place, which then lead to the fallback server. */
  async close(): Promise<void> {
    await this.#repairing;
    this.#cancelRepair?.();
    for (const listener of this.#listeners.splice(0)) listener.close();
  }

  async #listenOnFreePort(): Promise<number> {
    for (let port = firstPort; ; port++) {
      try {
        await this.listen({ address: resolverAddresses[0], port });
        return port;
      } catch (error) {
        if (systemCodeOf(error) !== 'EADDRINUSE' || port === lastPort) throw error;
      }
    }
  }

  #upstreams(): SocketAddress[] {
    const { dns, dnsUpstreams } = this.#options.settings;
    return this.#host.upstreams(dnsUpstreams, dns === 'off' ? undefined : dns);
  }

  async #write(port: number): Promise<void> {
    // A resolver that the host knows only by loopback, such as a Pi-hole, has the host's own address too.
    const fallback = this.#host.fallback(this.#upstreams()) ?? { address: this.#options.address, port: 53 };
    await this.#table.write(resolverRuleset(this.#table.name, port, fallback));
    await this.#table.memorize();
  }

  async #verify(): Promise<void> {
    const door = { address: resolverAddresses[1], port: 53 };
    const isDue = ++this.#repairs % repairsPerComparison === 0;
    if (isDue || !(await this.#listeners.at(-1)?.isReachedAt(door))) await this.#table.verify();
  }

  #repairLater(port: number, lastProblem?: string): void {
    const repair = async (): Promise<void> => {
      const written = this.#verify().then(() => this.#write(port));
      const problem = await written.then(() => undefined, messageOf);
      if (problem && problem !== lastProblem) this.#options.log.warn(`Cannot check the rules for DNS. ${problem}`);
      this.#repairLater(port, problem);
    };
    this.#cancelRepair = this.#options.clock.after(repairIntervalMs, () => {
      this.#repairing = repair();
    });
  }
}
