import { checkNothingLeftToDo, checkTransaction } from '@roost/control/testing/invariants';
import { nodeFacts } from '@roost/control/testing/samples';
import type { Transaction } from '@roost/control/transaction';
import type { World } from '@roost/control/world';
import { RoostError } from '@roost/shared/errors';
import { ContainerChecks } from './checks/containers.ts';
import { noteOutcomes } from './checks/outcomes.ts';
import { checkHostChange, checkPoolTurns } from './checks/pools.ts';
import { RolloutChecks } from './checks/rollouts.ts';
import { type Container, imageIn } from './machines/engine.ts';
import { Host, type HostObserver } from './machines/host.ts';
import { Server } from './machines/server.ts';
import { Random } from './random.ts';
import type { Scenario } from './scenario/draw.ts';
import { Timeline } from './timeline.ts';
import { type Depth, Trace } from './trace.ts';

/** A server and its nodes, with the checks wired to all that they store, send, start and stop. */
export class Simulation {
  readonly seed: number;
  readonly timeline = new Timeline();
  readonly trace: Trace;
  readonly random: Random;
  readonly server: Server;
  readonly hosts = new Map<string, Host>();
  /** The server's durable records. */
  readonly world: World;
  readonly rollouts: RolloutChecks;
  faultsEndAtMs = 0;
  /** How far the server's clock has been set back in all. Its deadlines come that much later. */
  setBackMs = 0;
  /** The kind of the step under way, under which its commands are counted. */
  stepKind = '';
  readonly #memoryMiB: number;
  readonly #containers: ContainerChecks;

  constructor({ seed, memoryMiB }: Scenario, depth: Depth) {
    this.seed = seed;
    this.#memoryMiB = memoryMiB;
    this.trace = new Trace(this.timeline, depth);
    this.random = new Random(seed, 'globals');
    this.server = new Server(this);
    this.world = this.server.disk.world;
    this.rollouts = new RolloutChecks(this.world, this.hosts, this.trace);
    this.#containers = new ContainerChecks(this.world.state, this.trace);
    this.server.disk.onCommit = (changes) => {
      noteOutcomes(changes, this.trace);
      this.trace.check('the records', () => checkTransaction(this.world, changes));
      checkPoolTurns(this.world.state, changes, this.trace);
      this.rollouts.onCommit(changes);
    };
  }

  join(name: string): void {
    const facts = nodeFacts(name, {
      datacenter: this.hosts.size % 2 === 0 ? 'east' : 'west',
      consents: ['host_updates'],
      total: { cpuMhz: 100_000, memoryMiB: this.#memoryMiB },
    });
    const host = new Host(facts, this.server, this.#observer, this);
    this.hosts.set(name, host);
    host.start();
  }

  /** Returns when the fault ends. */
  faultFor(durationMs: number): number {
    const endMs = this.timeline.nowMs + durationMs;
    this.faultsEndAtMs = Math.max(this.faultsEndAtMs, endMs);
    return endMs;
  }

  /** Sends an operator's command, and does not wait for the answer. */
  command(change: (transaction: Transaction) => unknown, kind = this.stepKind): 'sent' | false {
    const { cluster } = this.server;
    if (!cluster) return false;
    const answer = cluster.execute(change);
    const { index } = cluster.state;
    void this.#whenAccepted(answer, kind, () => {
      if (this.world.state.index < index)
        this.trace.fail('a write is durable before it is acknowledged', `${index} is not on the disk`);
    });
    return 'sent';
  }

  preview(change: (transaction: Transaction) => unknown): 'sent' | false {
    const { cluster } = this.server;
    if (cluster) void this.#whenAccepted(cluster.preview(change), this.stepKind, () => {});
    return cluster ? 'sent' : false;
  }

  /** A server that had just loaded the records would find nothing to do, so no change or alarm was overlooked. */
  checkNothingOverlooked(): void {
    const { cluster, leadingSinceMs, areAlarmsLate, disk } = this.server;
    const nowMs = this.server.nowMs();
    // After a load its first look is up to a second away.
    if (!cluster || disk.hasFailed || areAlarmsLate || nowMs <= leadingSinceMs + 1000) return;
    const context = { nowMs, leadingSinceMs, newId: () => 'new' };
    this.trace.count('check: reconciling again');
    this.trace.check('the records', () => checkNothingLeftToDo(cluster.state, context));
  }

  async #whenAccepted(answer: Promise<unknown>, kind: string, check: () => void): Promise<void> {
    try {
      await answer;
      this.trace.count(kind);
      check();
    } catch (error) {
      if (!(error instanceof RoostError)) return this.trace.failWith(error, 'a command');
      this.trace.count('outcome: command refused');
      this.trace.tell(`  refused: ${error.message}`);
    }
  }

  #note(host: Host, { ref, launch }: Container, what: string): void {
    this.trace.outcome(`container ${what}`, `${ref.allocationId.slice(0, 8)} (${imageIn(launch)}) on ${host.name}`);
  }

  readonly #observer: HostObserver = {
    onDesiredSet: (host, set) => this.#containers.onDesiredSet(host, set),
    onStart: (host, container, hadCompleted) => {
      this.#note(host, container, 'started');
      this.#containers.onStart(host, container, hadCompleted);
      this.rollouts.onStart(container);
    },
    onStop: (host, container) => {
      this.#note(host, container, 'stopped');
      this.#containers.onStop(host, container);
      this.rollouts.onStop(container);
    },
    onHostChange: (host, what) => checkHostChange(this.world.state, host, what, this.trace),
    onPowerCut: () => this.rollouts.disturb(),
  };
}
