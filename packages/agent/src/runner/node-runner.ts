import { EventEmitter, once } from 'node:events';
import type { AllocationReport, Assignment } from '@roost/shared/allocation';
import { uuid } from '@roost/shared/data';
import type { DriverName } from '@roost/shared/driver-config';
import { messageOf, RoostError } from '@roost/shared/errors';
import { type DesiredSet, isOlder, type LogsRequest, type Stamp } from '@roost/shared/protocol';
import { shortId } from '@roost/shared/words';
import * as v from 'valibot';
import { DriverUnavailable, type TaskRef } from '../drivers/driver.ts';
import { type AllocationOrder, type AllocationOwner, AllocationRunner } from './allocation-runner.ts';
import type { Effects, RunnerContext } from './context.ts';
import { describeLostConsents } from './lost-consents.ts';
import { noSuchTask } from './operator-orders.ts';
import { seatOf } from './plan.ts';
import type { AllocationRecord, NodeState } from './records.ts';
import { taskLogs } from './task-logs.ts';
import { allocationFolderOf } from './task-paths.ts';
import type { TaskRunner } from './task-runner.ts';

export interface NodeEffects extends Effects {
  /** Resolves in the order of the calls. */
  store(state: NodeState): Promise<void>;
  /** Every report that the server wants, changed or not, once what it says is stored. */
  onReports(reports: readonly AllocationReport[]): void;
  onFingerprintChange(): void;
}

const driverNames: readonly DriverName[] = ['docker', 'raw_exec'];

/** Makes this node hold what its desired set says, with or without a server. */
export class NodeRunner implements AllocationOwner {
  readonly #effects: NodeEffects;
  readonly #context: RunnerContext;
  readonly #allocations = new Map<string, AllocationRunner>();
  readonly #exited = new WeakSet<AllocationRunner>();
  readonly #closing = new AbortController();
  readonly #events = new EventEmitter();
  /** The newest set, which may still be on its way to the disk. */
  #desired: DesiredSet | undefined;
  /** What is acted on. Absent until a server has spoken, in this run or an earlier one. */
  #orders: ReadonlyMap<string, AllocationOrder> | undefined;
  #isConnected = false;
  #saving: Promise<void> | undefined;
  #chores = Promise.resolve();
  #isSweepQueued = false;
  #hasSwept = false;
  #attributes: string | undefined;

  constructor(state: NodeState, effects: NodeEffects) {
    const { clock } = effects;
    const originMs = clock.nowMs() - clock.monotonicMs();
    this.#effects = effects;
    this.#context = {
      ...effects,
      steadyMs: () => Math.round(originMs + clock.monotonicMs()),
      isConnected: () => this.#isConnected,
      save: () => this.#save(),
    };
    this.#desired = state.desired;
    for (const record of state.allocations) this.#add(record);
  }

  async open(): Promise<void> {
    const listener = {
      onTaskChange: (task?: TaskRef) => this.#lookAgain(task),
      onFingerprintChange: () => {
        this.#effects.onFingerprintChange();
        this.#followAttributes();
        this.#lookAgain();
      },
    };
    await Promise.all(driverNames.map((name) => this.#effects.drivers[name].open(listener)));
    if (!this.#desired) return;
    for (const warning of describeLostConsents(this.#desired.assignments, this.#effects))
      this.#effects.log.error(warning);
    this.#follow(ordersIn(this.#desired));
  }

  get stamp(): Stamp | undefined {
    return this.#desired?.stamp;
  }

  /** Stores a set and then acts on it, unless a newer one has come before. */
  async apply(set: DesiredSet): Promise<void> {
    if (this.#desired && isOlder(set.stamp, this.#desired.stamp)) return;
    this.#desired = set;
    await this.#save();
    if (this.#desired === set) this.#follow(ordersIn(set));
  }

  setConnected(isConnected: boolean): void {
    this.#isConnected = isConnected;
    this.#reconcileAll();
    if (!isConnected) this.#lookAgain();
  }

  logs(request: LogsRequest, signal: AbortSignal): AsyncIterable<Uint8Array> {
    return taskLogs(this.task(request.allocationId, request.task), request, signal);
  }

  /** Gives its `driver`, `ref`, `launch` and what was last `seen` of it. */
  task(allocationId: string, name: string): TaskRunner {
    const task = this.#known(allocationId).tasks.get(name);
    if (task) return task;
    throw noSuchTask(allocationId, name);
  }

  tasks(allocationId: string): TaskRunner[] {
    return [...this.#known(allocationId).tasks.values()];
  }

  /** The folder that holds `alloc` and each task's own. It may not have been made yet. */
  folderOf(allocationId: string): string {
    return allocationFolderOf(this.#effects.folders.locate(this.#known(allocationId).id, ''));
  }

  /** Restarts a task, or all that run, or with `includesFinished` the hooks too. Resolves once the order is stored. */
  async restart(allocationId: string, task?: string, includesFinished = false): Promise<void> {
    this.#known(allocationId).restart(task, includesFinished);
    await this.#save();
  }

  /** Sends a signal, such as SIGHUP, to a task or to all that run. */
  async signal(allocationId: string, task: string | undefined, name: string, signal: AbortSignal): Promise<void> {
    await this.#known(allocationId).signal(task, name, signal);
  }

  /** Stops and deletes every task, except those whose driver does not answer. */
  async removeAll(): Promise<void> {
    this.#follow(new Map());
    await this.#chores;
    const isDone = (allocation: AllocationRunner): boolean => allocation.isRemoved || allocation.isRemovalStuck;
    while (![...this.#allocations.values()].every(isDone)) await once(this.#events, 'change');
    await this.#chores;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([...this.#allocations.values()].map((allocation) => allocation.close()));
    await this.#chores;
    await Promise.all(driverNames.map((name) => this.#effects.drivers[name].close()));
    await this.#save();
  }

  predecessorsOf(assignment: Assignment): string[] {
    const seat = seatOf(assignment);
    const isInTheWay = (other: AllocationRunner): boolean =>
      other.seat === seat || assignment.ports.some(({ hostPort }) => other.hostPorts.includes(hostPort));
    // The server leaves out of `startAfter` what it believes to be over, which an agent that was cut off may still run.
    const isOusted = (other: AllocationRunner): boolean =>
      this.#mayChange(other) && !other.isAssigned && isInTheWay(other);
    const ousted = [...this.#allocations.values()].filter(isOusted);
    return [...assignment.startAfter, ...ousted.map(({ id }) => id)].filter((id) => {
      const other = this.#allocations.get(id);
      return other ? !other.isAssigned && !other.hasExited : this.#orders?.get(id) === 'stop';
    });
  }

  onAllocationChange(allocation: AllocationRunner): void {
    const hadExited = this.#exited.delete(allocation);
    if (allocation.hasExited) this.#exited.add(allocation);
    // An exit may be what another allocation is waiting for.
    if (allocation.isRemoved || (allocation.hasExited && !hadExited)) this.#reconcileAll();
    else void this.#save();
    this.#events.emit('change');
  }

  #follow(orders: ReadonlyMap<string, AllocationOrder>): void {
    if (this.#closing.signal.aborted) return;
    this.#orders = orders;
    for (const [id, order] of orders) if (typeof order !== 'string') this.#allocationFor(id);
    this.#reconcileAll();
    if (!this.#hasSwept || [...orders.keys()].some((id) => !this.#allocations.has(id))) this.#queueSweep();
  }

  #reconcileAll(): void {
    const orders = this.#orders;
    if (!orders || this.#closing.signal.aborted) return;
    const due = [...this.#allocations.values()].filter((allocation) => this.#mayChange(allocation));
    for (const allocation of due) allocation.direct(orders.get(allocation.id) ?? 'remove');
    for (const allocation of due) {
      allocation.reconcile();
      if (allocation.isRemoved) this.#forget(allocation);
    }
    void this.#save();
  }

  /** A task may name an attribute of an engine that was not there yet when it was planned. */
  #followAttributes(): void {
    const before = this.#attributes;
    this.#attributes = JSON.stringify(driverNames.map((name) => this.#effects.drivers[name].fingerprint().attributes));
    if (this.#attributes === before) return;
    for (const allocation of this.#allocations.values()) allocation.replan();
    this.#reconcileAll();
  }

  #lookAgain(ref?: TaskRef): void {
    if (!this.#orders || this.#closing.signal.aborted) return;
    const named = ref && this.#allocations.get(ref.allocationId)?.tasks.get(ref.task);
    const tasks = ref
      ? [named]
      : [...this.#allocations.values()]
          .filter((each) => this.#mayChange(each))
          .flatMap(({ tasks }) => [...tasks.values()]);
    for (const task of tasks) task?.wake();
    if (!named) this.#queueSweep();
  }

  /** What has ended and is only kept for its logs cannot change, and a node may keep hundreds. */
  #mayChange(allocation: AllocationRunner): boolean {
    return !this.#exited.has(allocation) || !allocation.isToldToStop || this.#orders?.get(allocation.id) !== 'stop';
  }

  #queueSweep(): void {
    if (this.#isSweepQueued) return;
    this.#isSweepQueued = true;
    this.#queueChore('look for stray tasks', () => {
      this.#isSweepQueued = false;
      return this.#sweep();
    });
  }

  /** Finds what no record mentions. An unknown allocation counts as stopped only after this has looked for it. */
  async #sweep(): Promise<void> {
    const expected = [...(this.#orders?.keys() ?? [])];
    const found = await Promise.all(driverNames.map(async (name) => ({ name, refs: await this.#tasksOf(name) })));
    for (const { name, refs } of found) {
      for (const { allocationId, task } of refs) {
        const allocation = this.#allocationFor(allocationId);
        if (allocation.adopt(task, name)) this.#exited.delete(allocation);
      }
    }
    for (const id of expected) this.#allocationFor(id);
    this.#reconcileAll();
    if (this.#hasSwept) return;
    this.#hasSwept = true;
    for (const id of await this.#effects.folders.list()) this.#allocationFor(id);
    this.#reconcileAll();
  }

  async #tasksOf(name: DriverName): Promise<readonly TaskRef[]> {
    const { signal } = this.#closing;
    try {
      return (await this.#effects.drivers[name].list(signal)).filter((ref) => v.is(uuid, ref.allocationId));
    } catch (error) {
      // A driver that comes back says so, which brings another sweep.
      const isExpected = error instanceof DriverUnavailable || signal.aborted;
      if (!isExpected) this.#effects.log.warn(`Cannot list the tasks of ${name}: ${messageOf(error)}`);
      return [];
    }
  }

  /** Folders that a crash leaves behind at this point are found by the next start's first sweep. */
  #forget(allocation: AllocationRunner): void {
    const { id } = allocation;
    this.#allocations.delete(id);
    this.#queueChore(`clear away allocation ${id}`, async () => {
      await allocation.close();
      if (this.#allocations.has(id)) return;
      await this.#effects.folders.remove(id);
      const takenSeats = [...this.#allocations.values()].flatMap(({ seat }) => seat ?? []);
      if (allocation.seat) await this.#effects.folders.abandonDisk(allocation.seat, takenSeats);
      // A create that a crash cut short may have made a network that no record tells of.
      for (const driver of new Set([...allocation.tasks.values()].map((task) => task.driver))) {
        await driver.releaseNetwork(id, this.#closing.signal);
      }
    });
  }

  #queueChore(what: string, chore: () => Promise<void>): void {
    this.#chores = this.#chores
      .then(chore)
      .catch((error: unknown) => this.#effects.log.warn(`Cannot ${what}: ${messageOf(error)}`));
  }

  #known(id: string): AllocationRunner {
    const allocation = this.#allocations.get(id);
    if (allocation) return allocation;
    throw new RoostError('not-found', `The node has no logs or files of allocation ${shortId(id)}.`);
  }

  #allocationFor(id: string): AllocationRunner {
    return this.#allocations.get(id) ?? this.#add({ id, tasks: [] });
  }

  #add(record: AllocationRecord): AllocationRunner {
    const allocation = new AllocationRunner(record, this, this.#context);
    this.#allocations.set(record.id, allocation);
    return allocation;
  }

  /** Changes made in one turn share a snapshot. Reports come from the same one, so none tells of what is not stored. */
  #save(): Promise<void> {
    this.#saving ??= Promise.resolve().then(async () => {
      this.#saving = undefined;
      const allocations = [...this.#allocations.values()];
      const stopping = new Set(this.#desired?.stopping);
      const isAskedFor = ({ id, isAssigned }: AllocationRunner): boolean =>
        isAssigned || (stopping.has(id) && this.#orders?.get(id) === 'stop');
      const reports = allocations.filter(isAskedFor).flatMap((allocation) => allocation.report() ?? []);
      const records = allocations.filter(({ tasks }) => tasks.size > 0).map((allocation) => allocation.record());
      await this.#effects.store({ desired: this.#desired, allocations: records });
      this.#effects.onReports(reports);
    });
    return this.#saving;
  }
}

function ordersIn({ assignments, stopping, retained }: DesiredSet): Map<string, AllocationOrder> {
  const orders = new Map<string, AllocationOrder>(assignments.map((assignment) => [assignment.id, assignment]));
  for (const id of [...stopping, ...retained]) orders.set(id, 'stop');
  return orders;
}
