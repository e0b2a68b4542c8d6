import { type AllocationReport, type Assignment, allocationReportSchema } from '@roost/shared/allocation';
import type { Consent } from '@roost/shared/consent';
import { createLogger } from '@roost/shared/log';
import type { DesiredSet } from '@roost/shared/protocol';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import * as v from 'valibot';
import type { Endpoint } from '../health/probe.ts';
import type { Folders } from '../runner/folders.ts';
import { NodeRunner } from '../runner/node-runner.ts';
import { nodeStateSchema } from '../runner/records.ts';
import { piNode } from './assignments.ts';
import { FakeDriver } from './fake-driver.ts';

const clusterId = '00000000-0000-4000-8000-0000000000cc';

/** A node's runner on a fake clock, engine and disk, connected to a server that the test plays. */
export async function fakeNode(realFolders?: Folders) {
  const node = new FakeNode();
  node.realFolders = realFolders;
  await node.boot();
  node.runner.setConnected(true);
  return node;
}

class FakeNode {
  readonly clock = new FakeClock();
  readonly docker = new FakeDriver(this.clock);
  readonly abandonedSeats: string[] = [];
  readonly folders = new Set<string>();
  /** Every report, in order, leaving out repeats as the link does. */
  readonly sent: AllocationReport[] = [];
  readonly errors: string[] = [];
  consents: Consent[] = [];
  runner!: NodeRunner;
  realFolders: Folders | undefined;
  disk: string | undefined;
  resolver: string | undefined;
  writes = 0;
  probes = 0;
  checkProblem: string | undefined;
  lastEndpoint: Endpoint | undefined;
  readonly diskMoves: string[] = [];
  diskError: Error | undefined;
  #index = 0;

  /** Starts an agent that has not reached a server. */
  async boot() {
    const stored = v.parse(nodeStateSchema, JSON.parse(this.disk ?? '{"allocations":[]}'));
    this.runner = new NodeRunner(stored, {
      clock: this.clock,
      log: Object.assign(createLogger('test', 'silent'), { error: (message: string) => this.errors.push(message) }),
      drivers: { docker: this.docker, raw_exec: new FakeDriver(this.clock) },
      random: () => 0,
      node: () => ({ ...piNode, consents: this.consents }),
      searchPath: undefined,
      lookups: { watch: () => ({ answer: undefined, stop: () => {} }) },
      resolver: async () => (this.resolver ? [this.resolver] : undefined),
      server: () => undefined,
      folders: this.realFolders ?? {
        locate: () => ({ task: '/t', alloc: '/a', local: '/t/local', secrets: '/t/secrets' }),
        make: async (id) => void this.folders.add(id),
        makeBindSources: async () => {},
        parkDisk: (id) => this.#moveDisk(`park ${id}`),
        claimDisk: (id) => this.#moveDisk(`claim ${id}`),
        abandonDisk: async (seat, taken) => void (taken.includes(seat) || this.abandonedSeats.push(seat)),
        remove: async (id) => void this.folders.delete(id),
        list: async () => [...this.folders],
      },
      probe: async (_, endpoint) => {
        this.lastEndpoint = endpoint;
        this.probes += 1;
        if (this.checkProblem) throw new Error(this.checkProblem);
      },
      store: async (state) => {
        const text = JSON.stringify(v.parse(nodeStateSchema, state));
        if (text !== this.disk) this.writes += 1;
        this.disk = text;
      },
      onReports: (reports) => {
        for (const report of v.parse(v.array(allocationReportSchema), reports)) {
          if (JSON.stringify(report) !== JSON.stringify(this.report(report))) this.sent.push(report);
        }
      },
      onFingerprintChange: () => {},
    });
    await this.runner.open();
    await this.wait(0);
  }

  /** Ends the agent as kill -9 does: nothing that it writes on the way out counts. */
  async kill() {
    const { disk } = this;
    await this.runner.close();
    this.disk = disk;
  }

  async desire(assignments: Assignment[], rest: Partial<DesiredSet> = {}) {
    const stamp = { clusterId, generation: 1, index: ++this.#index };
    await this.runner.apply({ stamp, assignments, stopping: [], retained: [], ...rest });
    await this.wait(0);
  }

  stamp(generation: number, index: number) {
    return { clusterId, generation, index };
  }

  wait(ms: number) {
    return this.clock.advance(ms);
  }

  async crash({ id }: { id: string }, options?: Parameters<FakeDriver['exit']>[1]) {
    this.docker.exit(id, options);
    await this.wait(0);
  }

  report({ id }: { id: string }) {
    return this.sent.findLast((report) => report.id === id);
  }

  state({ id }: { id: string }, task = 'main') {
    return this.docker.containers.get(`${id}/${task}`)?.seen.state ?? 'missing';
  }

  /** The names of an allocation's running tasks. */
  running({ id, group }: Assignment) {
    return group.tasks.map(({ name }) => name).filter((name) => this.state({ id }, name) === 'running');
  }

  /** Ends a task with exit code 0. */
  finish(allocation: { id: string }, task = 'main') {
    return this.crash(allocation, { task, exitCode: 0 });
  }

  async restart({ reboots = false } = {}) {
    await this.kill();
    if (reboots) this.docker.interruptAll();
    await this.boot();
  }

  async #moveDisk(move: string) {
    if (this.diskError) throw this.diskError;
    this.diskMoves.push(move);
  }
}
