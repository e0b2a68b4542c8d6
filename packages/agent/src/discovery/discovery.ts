import path from 'node:path';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { SocketAddress } from '@roost/shared/socket-address';
import * as v from 'valibot';
import { resolverTable } from '../network/resolver-ruleset.ts';
import { repairIntervalMs, switchedOff } from '../network/router.ts';
import { resolverAddresses } from '../network/ruleset.ts';
import { openReplaceableFile, type VersionedFile } from '../state/versioned-file.ts';
import { Directory } from './directory.ts';
import type { Listener } from './dns/listener.ts';
import type { NameServer } from './dns/name-server.ts';
import type { DiscoveryOptions } from './options.ts';

const fileSchema = v.object({ servesContainers: v.boolean() });
type DnsFile = VersionedFile<v.InferOutput<typeof fileSchema>>;

/** DNS and the Consul routes. Neither is loaded, and the host is left alone, until a setting or a container needs it. */
export class Discovery {
  readonly #options: DiscoveryOptions;
  /** Tells the next run of the agent that containers may depend on it, and that the kernel may have rules. */
  readonly #file: DnsFile;
  readonly #directory: Directory;
  #nameServer: Promise<NameServer> | undefined;
  #consulApi: Listener | undefined;
  #serving: Promise<boolean> | undefined;
  #cancelRetry: (() => void) | undefined;
  #problem: string | undefined;

  static async open(options: DiscoveryOptions): Promise<Discovery> {
    const file = await openReplaceableFile(path.join(options.dataDir, 'dns.json'), fileSchema, options.log);
    const discovery = new Discovery(options, file);
    try {
      await discovery.#start();
    } catch (error) {
      await discovery.close();
      throw error;
    }
    return discovery;
  }

  private constructor(options: DiscoveryOptions, file: DnsFile) {
    this.#options = options;
    this.#file = file;
    this.#directory = new Directory(options.lookups, options.clock);
  }

  /** The name servers for a container, or nothing if it is to keep Docker's. Never rejects. */
  async resolver(): Promise<readonly string[] | undefined> {
    this.#serving ??= this.#serveContainers();
    return (await this.#serving) ? resolverAddresses : undefined;
  }

  /** The rules stay for the containers that do, unless `removeRules` says that there are none. */
  async close({ removeRules = false } = {}): Promise<void> {
    const wasServing = await this.#serving;
    this.#serving = Promise.resolve(false);
    this.#cancelRetry?.();
    this.#consulApi?.close();
    await (await this.#nameServer)?.close();
    this.#directory.close();
    if (removeRules && wasServing) await this.#removeRules();
  }

  async #start(): Promise<void> {
    const { settings, nodeId, log } = this.#options;
    await listening('--dns', settings.dns, async (at) => (await this.#loadNameServer()).listen(at));
    await listening('--consul-api', settings.consulApi, async (at) => {
      const { listenAsConsul } = await import('./consul/listener.ts');
      this.#consulApi = await listenAsConsul(at, this.#directory, nodeId);
    });
    if (!this.#file.initial?.servesContainers) return;
    if (!this.#whyOff()) return void (await this.resolver());
    await this.#removeRules();
    log.warn("Containers that were given this agent's DNS resolve no names until they are replaced: roost alloc stop.");
  }

  async #serveContainers(): Promise<boolean> {
    const { log, clock } = this.#options;
    const whyOff = this.#whyOff();
    const problem = whyOff ?? (await this.#tryToServe().then(() => undefined, messageOf));
    if (!problem) return true;
    if (problem !== this.#problem) log.warn(`Containers keep Docker's DNS, which has no names of services. ${problem}`);
    this.#problem = problem;
    if (whyOff) return false;
    this.#cancelRetry = clock.after(repairIntervalMs, () => {
      this.#serving = this.#file.initial?.servesContainers ? this.#serveContainers() : undefined;
    });
    return false;
  }

  async #tryToServe(): Promise<void> {
    // An agent that may not use nft ends here, having loaded and written nothing.
    await this.#options.run('nft', ['list', 'tables']);
    if (!this.#file.initial?.servesContainers) {
      // A full disk must not cost a container its DNS.
      await this.#file.write({ servesContainers: true }).catch((error) => this.#options.log.warn(messageOf(error)));
    }
    await (await this.#loadNameServer()).serveContainers();
  }

  #whyOff(): string | undefined {
    const { dns, isRouting, dockerHost = process.env.DOCKER_HOST ?? '' } = this.#options.settings;
    if (dns === 'off') return 'The agent was started with --dns off.';
    if (!isRouting) return switchedOff;
    const isRemote = /^(tcp|https?):\/\/(?!localhost\b|127\.|\[::1\])/.test(dockerHost);
    return isRemote ? 'The Docker engine is on another host.' : undefined;
  }

  #loadNameServer(): Promise<NameServer> {
    this.#nameServer ??= import('./dns/name-server.ts').then(
      ({ NameServer }) => new NameServer(this.#options, this.#directory),
    );
    return this.#nameServer;
  }

  async #removeRules(): Promise<void> {
    const { nodeId, run, log } = this.#options;
    try {
      await resolverTable(nodeId, run).remove();
      await this.#file.write({ servesContainers: false });
    } catch (error) {
      log.warn(`Cannot remove the rules for DNS. ${messageOf(error)}`);
    }
  }
}

async function listening(
  flag: string,
  at: SocketAddress | 'off' | undefined,
  listen: (at: SocketAddress) => Promise<void>,
): Promise<void> {
  if (!at || at === 'off') return;
  await listen(at).catch((cause: unknown) => {
    throw new RoostError('unavailable', `Cannot listen on port ${at.port} of ${at.address}: ${messageOf(cause)}.`, {
      hint: `Give ${flag} an address of this host and a free port.`,
      cause,
    });
  });
}
