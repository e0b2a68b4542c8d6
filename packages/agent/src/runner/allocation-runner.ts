import { isDeepStrictEqual } from 'node:util';
import { type AllocationReport, type Assignment, isFinal } from '@roost/shared/allocation';
import type { DriverName } from '@roost/shared/driver-config';
import { AllocationHealth } from '../health/allocation-health.ts';
import { type AllocationView, goalOf, phaseOf, summarize } from './allocation-status.ts';
import type { RunnerContext } from './context.ts';
import { type AllocationPlan, planAllocation, seatOf } from './plan.ts';
import type { AllocationRecord, TaskRecord } from './records.ts';
import { newTaskRecord, withEvent } from './task-history.ts';
import { type TaskOwner, TaskRunner } from './task-runner.ts';

/** An assignment to run, or `stop` and keep the logs, or stop and `remove` everything. */
export type AllocationOrder = Assignment | 'stop' | 'remove';

export interface AllocationOwner {
  predecessorsOf(assignment: Assignment): readonly string[];
  onAllocationChange(allocation: AllocationRunner): void;
}

/** Gives each of an allocation's tasks its goal, and sums them up in a report. */
export class AllocationRunner implements TaskOwner {
  readonly id: string;
  readonly tasks = new Map<string, TaskRunner>();
  seat: string | undefined;
  readonly #owner: AllocationOwner;
  readonly #context: RunnerContext;
  readonly #health: AllocationHealth;
  #plan: AllocationPlan | undefined;
  #order: AllocationOrder = 'stop';
  #makingFolders: Promise<void> | undefined;
  #isResuming: boolean;

  constructor(record: AllocationRecord, owner: AllocationOwner, context: RunnerContext) {
    this.id = record.id;
    this.seat = record.seat;
    this.#owner = owner;
    this.#context = context;
    this.#health = new AllocationHealth(record.verdict, context, () => this.onTaskChange());
    this.#isResuming = record.tasks.length > 0;
    for (const task of record.tasks) this.#add(task);
  }

  get isAssigned(): boolean {
    return this.#plan !== undefined;
  }

  get hasExited(): boolean {
    return isFinal(phaseOf(this.#view()));
  }

  /** It was told to go, and only its folders are left. */
  get isRemoved(): boolean {
    return this.#order === 'remove' && [...this.tasks.values()].every((task) => task.isRemoved);
  }

  /** Takes effect at the next `reconcile`, so that all allocations can get their orders before any acts. */
  direct(order: AllocationOrder): void {
    if (isDeepStrictEqual(order, this.#order)) return;
    this.#order = order;
    this.#plan = undefined;
    if (typeof order === 'string') return;
    const { node, searchPath, folders, clock } = this.#context;
    this.#plan = planAllocation({ assignment: order, node: node(), searchPath }, folders);
    this.seat = seatOf(order);
    const received = { type: 'Received', atMs: clock.nowMs(), message: 'The node has received the task' };
    for (const { name, config } of order.group.tasks) {
      this.#add(withEvent(newTaskRecord(name, config.driver), received));
    }
  }

  /** Takes charge of a task that a driver has and no record mentions. */
  adopt(task: string, driver: DriverName): void {
    this.#add(newTaskRecord(task, driver));
  }

  reconcile(): void {
    const view = this.#view();
    const goal = this.#order === 'remove' ? 'remove' : goalOf(view);
    for (const [name, task] of this.tasks) {
      const plan = this.#plan?.tasks.get(name);
      if (goal === 'stop' || goal === 'remove') task.direct({ goal, plan });
      else task.direct(plan ? { goal, plan } : { goal: 'stop' });
    }
    this.#health.update(view);
    this.#isResuming &&= this.#health.awaitsFirstProbe || [...this.tasks.values()].some((task) => task.looks === 0);
  }

  record(): AllocationRecord {
    const tasks = [...this.tasks.values()].map((task) => task.record);
    return { id: this.id, seat: this.seat, tasks, verdict: this.#health.verdict };
  }

  /** Nothing until a restarted agent has had a look, or a healthy allocation would seem to have dropped out. */
  report(): AllocationReport | undefined {
    if (this.#isResuming) return undefined;
    const { isPassing, verdict, checks } = this.#health;
    return { id: this.id, ...summarize(this.#view()), isPassing, verdict, checks };
  }

  makeFolders(): Promise<void> {
    const users = [...(this.#plan?.tasks.values() ?? [])].map(({ launch: { task, config, user } }) => ({
      task,
      hostUser: config.driver === 'raw_exec' ? user : undefined,
    }));
    if (users.length === 0) return Promise.resolve();
    this.#makingFolders ??= this.#context.folders.make(this.id, users).finally(() => {
      this.#makingFolders = undefined;
    });
    return this.#makingFolders;
  }

  onTaskChange(): void {
    this.reconcile();
    this.#owner.onAllocationChange(this);
  }

  async close(): Promise<void> {
    await Promise.all([...this.tasks.values()].map((task) => task.close()));
    this.#health.close();
  }

  #add(record: TaskRecord): void {
    const known = this.tasks.get(record.name);
    if (!known || known.isRemoved) this.tasks.set(record.name, new TaskRunner(record, this, this.#context));
  }

  #view(): AllocationView {
    const plan = this.#plan;
    return {
      plan,
      tasks: [...this.tasks.values()],
      predecessors: plan ? this.#owner.predecessorsOf(plan.assignment) : [],
    };
  }
}
