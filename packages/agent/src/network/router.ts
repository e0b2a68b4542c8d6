import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import { type Route, routeSchema } from '@roost/shared/frontend';
import type { Logger } from '@roost/shared/log';
import * as v from 'valibot';
import { openReplaceableFile, type VersionedFile } from '../state/versioned-file.ts';
import { ForwardPermit } from './forward-permit.ts';
import type { RunTool } from './host-tools.ts';
import { KernelTable } from './kernel-table.ts';
import { LocalContainers, type PublisherSource } from './local-containers.ts';
import { frontendRange, hasNodePorts, rulesetOf } from './ruleset.ts';

export interface RouterOptions {
  readonly nodeId: string;
  readonly dataDir: string;
  readonly isEnabled: boolean;
  readonly docker: PublisherSource;
  readonly run: RunTool;
  readonly clock: Clock;
  readonly log: Logger;
  onAttributesChange(): void;
}

export const repairIntervalMs = 10_000;
export const switchedOff = 'Routing is switched off. Start the agent with --routing on.';

/** Keeps the kernel's rules in line with the server's routes. Until there is a route, it leaves the host alone. */
export class Router {
  readonly #options: RouterOptions;
  readonly #file: VersionedFile<readonly Route[]>;
  readonly #kernel: KernelTable;
  readonly #permit: ForwardPermit;
  readonly #containers: LocalContainers;
  #routes: readonly Route[];
  #stored: readonly Route[];
  #mayHaveRules: boolean;
  #problem: string | undefined;
  #hasSaidOff = false;
  #isClosed = false;
  #work = Promise.resolve();
  /** The round that has not begun yet, which every change until then shares. */
  #nextRound: Promise<void> | undefined;
  #cancelRepair: (() => void) | undefined;

  static async open(options: RouterOptions): Promise<Router> {
    const file = path.join(options.dataDir, 'routes.json');
    return new Router(options, await openReplaceableFile<readonly Route[]>(file, v.array(routeSchema), options.log));
  }

  private constructor(options: RouterOptions, file: VersionedFile<readonly Route[]>) {
    this.#options = options;
    this.#file = file;
    this.#kernel = new KernelTable('roost', [frontendRange], options.nodeId, options.run);
    this.#containers = new LocalContainers(options.docker, options.run, options.log);
    this.#stored = file.initial ?? [];
    this.#permit = new ForwardPermit(this.#kernel.name, hasNodePorts(this.#stored), options.run, options.log);
    this.#routes = options.isEnabled ? this.#stored : [];
    this.#mayHaveRules = this.#stored.length > 0;
  }

  attributes(): Record<string, string> {
    const problem = this.#options.isEnabled ? this.#problem : switchedOff;
    return problem ? { 'network.routing': 'off', 'network.routing.problem': problem } : { 'network.routing': 'on' };
  }

  /** Resolves once new connections follow these routes or later ones, or once that has failed. Never rejects. */
  apply(routes: readonly Route[]): Promise<void> {
    if (this.#options.isEnabled) this.#routes = routes;
    else if (routes.length > 0 && !this.#hasSaidOff) {
      this.#hasSaidOff = true;
      this.#complain(switchedOff);
    }
    return this.refresh();
  }

  /** For when the agent has started, or a container may have a new address. Never rejects. */
  refresh(): Promise<void> {
    this.#containers.doubt();
    return this.#round();
  }

  /** Leaves the rules in place, so that traffic goes on without an agent. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#cancelRepair?.();
    await this.#work;
  }

  #round(): Promise<void> {
    if (this.#nextRound) return this.#nextRound;
    const round = this.#enqueue(() => {
      this.#nextRound = undefined;
      return this.#program();
    });
    this.#nextRound = round;
    void this.#enqueue(() => this.#followUp());
    return round;
  }

  #enqueue(step: () => Promise<void>): Promise<void> {
    this.#work = this.#work
      .then(() => (this.#isClosed ? undefined : step()))
      .catch((error: unknown) => this.#setProblem(messageOf(error)));
    return this.#work;
  }

  /** The file names a route for as long as the kernel may have one, so that no crash leaves rules unaccounted for. */
  async #program(): Promise<void> {
    const routes = this.#routes;
    await this.#permit.set(hasNodePorts(routes));
    if (routes.length > 0) {
      this.#repairLater();
      await this.#store(routes);
      this.#mayHaveRules = true;
      await this.#kernel.write(rulesetOf(this.#kernel.name, routes, await this.#containers.shortcuts()));
    } else if (this.#mayHaveRules) {
      this.#mayHaveRules = false;
      await this.#kernel.remove().finally(() => this.#store(routes));
    }
    this.#setProblem(undefined);
  }

  /** What the server need not wait for. */
  async #followUp(): Promise<void> {
    if (this.#problem || this.#routes.length === 0) return;
    await this.#containers.allowHairpins();
    if (!this.#nextRound) await this.#kernel.memorize();
  }

  #repairLater(): void {
    this.#cancelRepair ??= this.#options.clock.after(repairIntervalMs, () => {
      this.#cancelRepair = undefined;
      this.#permit.doubt();
      void this.#enqueue(() => this.#kernel.verify()).then(() => this.#round());
    });
  }

  async #store(routes: readonly Route[]): Promise<void> {
    if (isDeepStrictEqual(routes, this.#stored)) return;
    this.#stored = routes;
    await this.#file.write(routes).catch((error: unknown) => {
      this.#options.log.warn(`Cannot store the routes, so a reboot would bring back old ones: ${messageOf(error)}`);
    });
  }

  #setProblem(problem: string | undefined): void {
    if (problem === this.#problem) return;
    this.#problem = problem;
    if (problem) this.#complain(problem);
    this.#options.onAttributesChange();
  }

  #complain(problem: string): void {
    this.#options.log.warn(`The addresses of Services do not work from this host. ${problem}`);
  }
}
