import { EventEmitter, once } from 'node:events';
import { backoffMs } from '@roost/shared/clock';
import { diskFaultOf } from '@roost/shared/disk-fault';
import { messageOf } from '@roost/shared/errors';
import {
  type Driver,
  DriverUnavailable,
  type Launch,
  type Observation,
  StartBlocked,
  type TaskRef,
} from '../drivers/driver.ts';
import type { RunnerContext } from './context.ts';
import { hideValues } from './env-sources.ts';
import type { TaskPlan } from './plan.ts';
import { afterReaction, react } from './reactions.ts';
import type { TaskRecord } from './records.ts';
import { type FallibleStep, setbackOf } from './setback.ts';
import { launchOf, Supplies } from './supplies.ts';
import { type FilesOwner, TaskFiles } from './task-files.ts';
import {
  afterSetback,
  type Circumstances,
  fail,
  keepingHealthOutput,
  observeUnwanted,
  observeWanted,
  revive,
  withEvent,
} from './task-history.ts';
import { isWanted, nextTaskStep, type TaskOrder, type TaskStep } from './task-step.ts';

export interface TaskOwner {
  readonly id: string;
  makeFolders(): Promise<void>;
  onTaskChange(): void;
}

/** Paces the starts that no restart policy does, should an engine interrupt a task again and again. */
const leastStartGapMs = 1000;
const blockedRetryMs = 2000;

/** Carries out one task's steps, one at a time: look, record, store, act, and look again. */
export class TaskRunner implements FilesOwner {
  readonly ref: TaskRef;
  readonly driver: Driver;
  record: TaskRecord;
  /** Absent before the first look, and while the driver cannot tell. */
  seen: Observation | undefined;
  /** Trouble that is not the task's fault, and uses no restart attempt. */
  obstacle: string | undefined;
  /** What its driver found in the way at the last try to create or start it. */
  blockage: string | undefined;
  isRemoved = false;
  /** Rises with each look at the task. */
  looks = 0;
  readonly #owner: TaskOwner;
  readonly #context: RunnerContext;
  readonly #files: TaskFiles;
  readonly #supplies: Supplies;
  readonly #closing = new AbortController();
  readonly #events = new EventEmitter().setMaxListeners(0);
  #order: TaskOrder | undefined;
  #isDue = false;
  #working: Promise<void> | undefined;
  #cancelTimer: (() => void) | undefined;
  #obstaclesInARow = 0;
  #lastStartAtMs = Number.NEGATIVE_INFINITY;

  constructor(record: TaskRecord, owner: TaskOwner, context: RunnerContext) {
    const { retry } = record;
    // The wall clock may have gone back since the wait was stored.
    const atMs = retry && Math.min(retry.atMs, context.steadyMs() + retry.delayMs);
    this.record = retry && atMs !== undefined ? { ...record, retry: { ...retry, atMs } } : record;
    this.ref = { allocationId: owner.id, task: record.name };
    this.driver = context.drivers[record.driver];
    this.#owner = owner;
    this.#context = context;
    this.#files = new TaskFiles(this, context);
    this.#supplies = new Supplies(this, context, {
      announce: (type, message) => this.#announce(type, message),
      update: (change) => this.#update({ ...this.record, ...change }),
    });
  }

  direct(order: TaskOrder): void {
    if (order.goal === this.#order?.goal && order.plan === this.#order.plan) return;
    this.#order = order;
    // Only a pull or a download is cut short. A create or start that we hung up on could still take effect.
    if (!isWanted(order)) this.#supplies.fetching?.abort();
    this.wake();
  }

  /** Takes a change that its allocation has decided on. */
  amend(record: TaskRecord): void {
    if (record === this.record) return;
    this.#keep(record);
    this.wake();
  }

  get filesProblem(): string | undefined {
    return this.#files.problem;
  }

  /** Absent once the server has withdrawn its assignment. */
  get launch(): Launch | undefined {
    const plan = this.#order?.plan;
    return plan && launchOf(plan, this.record);
  }

  async signal(name: string, cause: string, signal: AbortSignal): Promise<void> {
    await this.driver.signal(this.ref, name, signal);
    this.#announce('Signaling', `Sent ${name}, ${cause}`);
  }

  makeFolders(): Promise<void> {
    return this.#owner.makeFolders();
  }

  wake(): void {
    this.#isDue = true;
    this.#working ??= Promise.resolve().then(() => this.#work());
  }

  async nextLook(signal: AbortSignal): Promise<void> {
    await once(this.#events, 'look', { signal });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#supplies.fetching?.abort();
    await this.#working;
    await this.#files.close();
    this.#cancelTimer?.();
  }

  async #work(): Promise<void> {
    while (this.#isDue && !this.isRemoved && !this.#closing.signal.aborted) {
      this.#isDue = false;
      this.#cancelTimer?.();
      try {
        await this.#advance();
        this.#obstaclesInARow = 0;
      } catch (error) {
        if (!this.#closing.signal.aborted) this.#meetObstacle(error);
      }
    }
    this.#working = undefined;
  }

  async #advance(): Promise<void> {
    const orderBefore = this.#order;
    const seen = await this.driver.inspect(this.ref, this.#closing.signal);
    const steadyMs = this.#context.steadyMs();
    await this.#files.follow(orderBefore, { record: this.record, seen, steadyMs });
    const files = this.#files.view(orderBefore?.plan);
    this.seen = keepingHealthOutput(seen, this.seen);
    this.obstacle = undefined;
    this.#noteLook(this.#files.noted(this.#observe(seen), this.#order?.plan));
    const { record } = this;
    const order = this.#order === orderBefore ? orderBefore : undefined;
    await this.#context.save();
    // What has changed since is not stored yet, and has asked for another look.
    if (!order || order !== this.#order || record !== this.record || this.#closing.signal.aborted) return;
    await this.#take(nextTaskStep(order, { record, seen, files, steadyMs }));
  }

  #observe(seen: Observation): TaskRecord {
    const { plan, goal } = this.#order ?? {};
    const wallMs = this.#context.clock.nowMs();
    if (!plan) return observeUnwanted(this.record, seen, wallMs);
    if (plan.refusal !== undefined) return observeUnwanted(fail(this.record, plan.refusal, wallMs), seen, wallMs);
    const circumstances = this.#circumstances(plan);
    if (goal === 'stop' || goal === 'linger') return revive(observeUnwanted(this.record, seen, wallMs), circumstances);
    return observeWanted(this.record, seen, circumstances);
  }

  async #take(step: TaskStep): Promise<void> {
    const { signal } = this.#closing;
    if (step.kind !== 'create' && step.kind !== 'start') this.#noteBlockage(undefined);
    switch (step.kind) {
      case 'rest':
        return;
      case 'wait':
        return this.#wakeAfter(step.delayMs);
      case 'defer':
        return this.#update({ ...this.record, isDeferred: true });
      case 'setback':
        this.#update(afterSetback(this.record, step.setback, this.#circumstances(step.plan)));
        await this.#files.close();
        return this.wake();
      case 'react':
        return this.#react(step.plan);
      case 'carry':
        return this.#attempt('carry', step.plan, () => this.#supplies.carry(step.plan));
      case 'download':
        return this.#attempt('download', step.plan, () => this.#supplies.download(step.plan));
      case 'fetch':
        return this.#attempt('fetch', step.plan, () => this.#supplies.fetch(step.plan));
      case 'create':
        return this.#attempt('create', step.plan, () => this.#create(step.plan));
      case 'start': {
        const gapMs = this.#lastStartAtMs + leastStartGapMs - this.#context.steadyMs();
        if (!this.record.retry && gapMs > 0) return this.#wakeAfter(gapMs);
        return this.#attempt('start', step.plan, () => this.#start(step.plan));
      }
      case 'stop':
        this.#announce('Killing', 'Sent the kill signal');
        await this.driver.stop(this.ref, signal);
        return this.wake();
      case 'remove':
        await this.driver.remove(this.ref, signal);
        this.isRemoved = true;
        return this.#noteLook(this.record);
    }
  }

  /** Runs a step whose failure counts against the restart policy. */
  async #attempt(kind: FallibleStep, plan: TaskPlan, action: () => Promise<void>): Promise<void> {
    try {
      await action();
    } catch (error) {
      if (error instanceof DriverUnavailable || this.#closing.signal.aborted) throw error;
      // A task that has not run yet fails, so that it can move to a node with a sound disk.
      if (error instanceof StartBlocked || (this.record.run && diskFaultOf(error))) {
        this.#noteBlockage(hideValues(messageOf(error), plan.variables));
        return this.#wakeAfter(blockedRetryMs);
      }
      if (!this.#supplies.fetching?.signal.aborted) this.#recordFailure(kind, plan, error);
    } finally {
      this.#supplies.fetching = undefined;
    }
    this.#noteBlockage(undefined);
    this.wake();
  }

  #noteBlockage(blockage: string | undefined): void {
    if (blockage === this.blockage) return;
    this.blockage = blockage;
    if (blockage === undefined) this.#owner.onTaskChange();
    else this.#announce('Driver', `The task is waiting to start: ${blockage}`);
  }

  #recordFailure(step: FallibleStep, plan: TaskPlan, error: unknown): void {
    const setback = setbackOf(step, error, plan.variables);
    this.#supplies.doubtsImage = step === 'create' || step === 'start';
    this.#announce(step === 'download' ? 'Failed Artifact Download' : 'Driver Failure', `The task ${setback.cause}`);
    this.#update(afterSetback(this.record, setback, this.#circumstances(plan)));
  }

  /** A signal or a script is marked done only after it is delivered, so a crash repeats it rather than loses it. */
  async #react(plan: TaskPlan): Promise<void> {
    const { templates } = this.#files;
    const due = templates?.due;
    const { clock } = this.#context;
    const task = { driver: this.driver, launch: launchOf(plan, this.record), clock };
    for (const reaction of due?.reactions ?? []) {
      const outcome = await react(reaction, task, this.#closing.signal);
      this.#update(afterReaction(this.record, outcome, plan, this.#circumstances(plan)));
    }
    await this.#context.save();
    if (due) await templates?.markDone(due);
    this.wake();
  }

  async #create(plan: TaskPlan): Promise<void> {
    await this.driver.create(await this.#supplies.launch(plan, 'create'), this.#closing.signal);
    this.#update({ ...this.record, isCreated: true, retry: this.record.run && this.record.retry });
  }

  async #start(plan: TaskPlan): Promise<void> {
    const launch = await this.#supplies.launch(plan, 'start');
    if (!(await this.#files.markStarting(this.record)) || this.#order?.goal !== 'run') return;
    await this.driver.start(launch, this.#closing.signal);
    this.#lastStartAtMs = this.#context.steadyMs();
    this.record = { ...this.record, retry: undefined };
  }

  /** A driver says when it is back. The timer is for a fault too brief for it to have noticed. */
  #meetObstacle(error: unknown): void {
    if (this.#obstaclesInARow === 0) this.#context.log.warn(this.ref, `The task must wait: ${messageOf(error)}`);
    this.obstacle = messageOf(error);
    this.seen = undefined;
    const isIdle = !this.record.isCreated && !this.record.run;
    this.#noteLook(isIdle && !isWanted(this.#order) ? { ...this.record, isStopped: true } : this.record);
    this.#wakeAfter(backoffMs(this.#obstaclesInARow++, 1000, 60_000));
  }

  #circumstances(plan: TaskPlan): Circumstances {
    const { clock, steadyMs, isConnected, random } = this.#context;
    const times = { wallMs: clock.nowMs(), steadyMs: steadyMs() };
    const mustKeepTrying = plan.retriesOffline && !isConnected();
    return { policy: plan.restart, isMeantToEnd: plan.isMeantToEnd, mustKeepTrying, jitter: random(), ...times };
  }

  #announce(type: string, message: string): void {
    this.#update(withEvent(this.record, { type, message, atMs: this.#context.clock.nowMs() }));
  }

  #noteLook(record: TaskRecord): void {
    this.looks += 1;
    this.#update(record);
    this.#events.emit('look');
  }

  #update(record: TaskRecord): void {
    this.#keep(record);
    this.#owner.onTaskChange();
  }

  #keep(record: TaskRecord): void {
    const event = record.events.at(-1);
    if (event && event !== this.record.events.at(-1)) this.#context.log.info(this.ref, event.message);
    this.record = record;
  }

  #wakeAfter(delayMs: number): void {
    this.#cancelTimer = this.#context.clock.after(delayMs, () => this.wake());
  }
}
