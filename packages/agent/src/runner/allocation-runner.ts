import { isDeepStrictEqual } from 'node:util';
import { type AllocationReport, type Assignment, isFinal } from '@roost/shared/allocation';
import type { DriverName } from '@roost/shared/driver-config';
import { AllocationHealth } from '../health/allocation-health.ts';
import { phaseOf, summarize } from './allocation-status.ts';
import type { RunnerContext } from './context.ts';
import { nextDeadlineMs, noteEnding, noteOutage } from './ending.ts';
import type { Placement } from './environment.ts';
import { Holdings } from './holdings.ts';
import { type AllocationView, isPoststop, rewindAfterInterruption, rewound } from './lifecycle.ts';
import { restartedByOperator, runningTasks } from './operator-orders.ts';
import { type AllocationPlan, planAllocation, seatOf } from './plan.ts';
import type { AllocationRecord, EndingRecord, TaskRecord } from './records.ts';
import { afterProbe, type Moment, newTaskRecord, withEvent } from './task-history.ts';
import { orderFor } from './task-orders.ts';
import { type TaskOwner, TaskRunner } from './task-runner.ts';

/** An assignment to run, or `stop` and keep the logs, or stop at once and `remove` everything. */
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
  hostPorts: readonly number[];
  readonly #owner: AllocationOwner;
  readonly #context: RunnerContext;
  readonly #health: AllocationHealth;
  readonly #holdings: Holdings;
  #assignment: Assignment | undefined;
  #plan: AllocationPlan | undefined;
  /** Those that the plan was made with. */
  #templateEnvs: Placement['templateEnvs'];
  #order: AllocationOrder | undefined;
  #ending: EndingRecord;
  #makingFolders: Promise<void> | undefined;
  #isResuming: boolean;
  #cancelTimer: (() => void) | undefined;

  constructor(record: AllocationRecord, owner: AllocationOwner, context: RunnerContext) {
    this.id = record.id;
    this.seat = record.seat;
    this.hostPorts = record.hostPorts ?? [];
    this.#owner = owner;
    this.#context = context;
    this.#health = new AllocationHealth(record, context, () => this.onTaskChange());
    this.#holdings = new Holdings(record.holdings ?? {}, this, context);
    this.#assignment = record.assignment;
    this.#ending = record.ending ?? {};
    this.#isResuming = record.tasks.length > 0;
    for (const task of record.tasks) this.#add(task);
  }

  get isAssigned(): boolean {
    return typeof this.#order === 'object';
  }

  get isToldToStop(): boolean {
    return this.#order === 'stop';
  }

  get hasExited(): boolean {
    return isFinal(phaseOf(this.#ownView()));
  }

  /** It was told to go, and only its folders are left. */
  get isRemoved(): boolean {
    const { isReleased } = this.#ownView().holdings;
    return this.#order === 'remove' && isReleased && [...this.tasks.values()].every((task) => task.isRemoved);
  }

  /** Its removal has gone as far as it can without a driver or a disk that does not answer. */
  get isRemovalStuck(): boolean {
    const left = [...this.tasks.values()].filter((task) => !task.isRemoved);
    if (left.length === 0) return this.#ownView().holdings.obstacle !== undefined;
    return left.every((task) => task.obstacle !== undefined);
  }

  /** Takes effect at the next `reconcile`, so that all allocations can get their orders before any acts. */
  direct(order: AllocationOrder): void {
    if (isDeepStrictEqual(order, this.#order)) return;
    this.#order = order;
    if (order !== 'stop') this.#assignment = order === 'remove' ? undefined : order;
    this.replan();
    if (typeof order === 'string') return;
    this.seat = seatOf(order);
    this.hostPorts = order.ports.map(({ hostPort }) => hostPort);
    const received = { type: 'Received', atMs: this.#context.clock.nowMs(), message: 'The node has received the task' };
    for (const { name, config } of order.group.tasks) {
      this.#add(withEvent(newTaskRecord(name, config.driver), received));
    }
  }

  /** Takes charge of a task that a driver has and no record mentions. Gives whether it was such a one. */
  adopt(task: string, driver: DriverName): boolean {
    const known = this.tasks.get(task);
    // Nothing says whether it shares a network, and freeing one that is not there is cheap.
    if (!known) this.#holdings.record = { ...this.#holdings.record, hasNetwork: true };
    this.#add(newTaskRecord(task, driver));
    return this.tasks.get(task) !== known;
  }

  reconcile(): void {
    const steadyMs = this.#context.steadyMs();
    const hasNewEnv = ({ record }: TaskRunner): boolean => record.templateEnv !== this.#templateEnvs?.get(record.name);
    if ([...this.tasks.values()].some(hasNewEnv)) this.replan();
    this.#trackEnding(steadyMs);
    this.#amendTasks();
    this.#holdings.update(this.#view());

    const view = this.#view();
    const endingForMs = steadyMs - (this.#ending.sinceMs ?? steadyMs);
    for (const task of view.tasks) {
      const order = this.#order === 'remove' ? ({ goal: 'remove' } as const) : orderFor(task, view, endingForMs);
      this.tasks.get(task.record.name)?.direct(order);
    }
    this.#health.update(view);
    this.#isResuming &&= this.#health.awaitsFirstProbe || [...this.tasks.values()].some((task) => task.looks === 0);

    this.#cancelTimer?.();
    const delayMs = nextDeadlineMs(this.#ending, view, steadyMs) - steadyMs;
    if (Number.isFinite(delayMs)) this.#cancelTimer = this.#context.clock.after(delayMs, () => this.onTaskChange());
  }

  record(): AllocationRecord {
    const needsAssignment = this.#assignment && stopsInSteps(this.#assignment) && (this.isAssigned || !this.hasExited);
    return {
      id: this.id,
      seat: this.seat,
      hostPorts: this.hostPorts,
      tasks: [...this.tasks.values()].map((task) => task.record),
      verdict: this.#health.verdict,
      exhaustion: this.#health.exhaustion,
      passingChecks: this.#health.passingChecks,
      assignment: needsAssignment ? this.#assignment : undefined,
      ending: this.#ending,
      holdings: this.#holdings.record,
    };
  }

  /** Nothing until a restarted agent has had a look, or a healthy allocation would seem to have dropped out. */
  report(): AllocationReport | undefined {
    if (this.#isResuming) return undefined;
    const { isPassing, verdict, exhaustion, checks, services } = this.#health;
    return { id: this.id, ...summarize(this.#view()), isPassing, verdict, exhaustion, checks, services };
  }

  restart(task: string | undefined, includesFinished: boolean): void {
    for (const record of restartedByOperator(this.#ownView(), this.id, task, includesFinished, this.#now())) {
      this.#amend(record);
    }
    this.onTaskChange();
  }

  async signal(task: string | undefined, name: string, signal: AbortSignal): Promise<void> {
    for (const { record } of runningTasks(this.#ownView(), this.id, task)) {
      await this.tasks.get(record.name)?.signal(name, 'as an operator asked', signal);
    }
  }

  makeFolders(): Promise<void> {
    const users = [...(this.#plan?.tasks.values() ?? [])].map(({ launch: { task, config, user }, payload }) => ({
      task,
      hostUser: config.driver === 'raw_exec' ? user : undefined,
      payload,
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
    await Promise.all([...this.tasks.values(), this.#holdings].map((part) => part.close()));
    this.#health.close();
    this.#cancelTimer?.();
  }

  /** Takes effect at the next `reconcile`. */
  replan(): void {
    const { node, searchPath, folders } = this.#context;
    const assignment = this.#assignment;
    const templateEnvs = new Map([...this.tasks].map(([name, { record }]) => [name, record.templateEnv]));
    this.#templateEnvs = templateEnvs;
    this.#plan = assignment && planAllocation({ assignment, node: node(), searchPath, templateEnvs }, folders);
  }

  #trackEnding(steadyMs: number): void {
    const wasEnding = this.#ending.sinceMs !== undefined;
    this.#ending = noteOutage(this.#ending, this.#ownView(), this.#context.isConnected(), steadyMs);
    this.#ending = noteEnding(this.#ending, this.#ownView(), steadyMs);
    if (!wasEnding || this.#ending.sinceMs !== undefined) return;
    // It has been revived, and will have to clean up again.
    for (const { record } of this.#ownView().tasks.filter(isPoststop)) this.#amend(rewound(record));
  }

  #amendTasks(): void {
    for (const record of rewindAfterInterruption(this.#ownView())) this.#amend(record);
    for (const outcome of this.#health.probeOutcomes()) {
      const task = this.tasks.get(outcome.task);
      task?.amend(afterProbe(task.record, outcome, this.#now()));
    }
  }

  #now(): Moment {
    return { wallMs: this.#context.clock.nowMs(), steadyMs: this.#context.steadyMs() };
  }

  #amend(record: TaskRecord): void {
    this.tasks.get(record.name)?.amend(record);
  }

  #add(record: TaskRecord): void {
    const known = this.tasks.get(record.name);
    if (!known || known.isRemoved) this.tasks.set(record.name, new TaskRunner(record, this, this.#context));
  }

  #view(): AllocationView {
    const predecessors = typeof this.#order === 'object' ? this.#owner.predecessorsOf(this.#order) : [];
    return { ...this.#ownView(), predecessors };
  }

  /** Leaves out the predecessors, which have no bearing on how it ends. */
  #ownView(): AllocationView {
    const plan = this.#plan;
    return {
      plan,
      isAssigned: this.isAssigned,
      tasks: [...this.tasks.values()].map(({ record, seen, obstacle, blockage, filesProblem }) => ({
        blockage,
        filesProblem,
        record,
        seen,
        obstacle,
        plan: plan?.tasks.get(record.name),
      })),
      predecessors: [],
      abandonment: this.#ending.abandonment,
      holdings: this.#holdings.view(plan?.assignment.group.hasStickyDisk === true),
    };
  }
}

/** The server names an allocation to stop by its id alone, which is too little for these. */
function stopsInSteps({ group }: Assignment): boolean {
  return Boolean(
    group.shutdownDelayMs || group.tasks.some((task) => task.lifecycle || task.isLeader || task.shutdownDelayMs),
  );
}
