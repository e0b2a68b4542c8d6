import assert from 'node:assert/strict';
import type { CheckReport } from '@roost/shared/allocation';
import { backoffMs } from '@roost/shared/clock';
import { formatDuration } from '@roost/shared/duration';
import { messageOf } from '@roost/shared/errors';
import { DriverUnavailable } from '../drivers/driver.ts';
import type { Effects } from '../runner/context.ts';
import { hideValues } from '../runner/env-sources.ts';
import { clip } from '../runner/task-history.ts';
import type { CheckTarget, Destination } from './check-targets.ts';

export type CheckEffects = Pick<Effects, 'clock' | 'probe' | 'drivers'>;

/** `unknown` is an engine that does not answer, which says nothing about the task. */
type Result = { readonly status: 'passing' | 'failing' | 'unknown'; readonly output: string };

const firstEagerDelayMs = 50;
const longestEagerDelayMs = 1000;

/** Probes one check again and again, and calls back when its status changes. */
export class CheckLoop {
  readonly target: CheckTarget;
  report: CheckReport;
  readonly #effects: CheckEffects;
  readonly #onChange: () => void;
  #probes = 0;
  #streak: { readonly status: Result['status']; readonly length: number } = { status: 'unknown', length: 0 };
  #hasPassed: boolean;
  #isClosed = false;
  #cancel: (() => void) | undefined;

  /** `wasPassing` is what an earlier run of the agent last knew. It stands until results say otherwise. */
  constructor(target: CheckTarget, wasPassing: boolean, effects: CheckEffects, onChange: () => void) {
    const { check, service, task, destination, initialDelayMs, sinceMs } = target;
    this.target = target;
    this.#effects = effects;
    this.#onChange = onChange;
    this.#hasPassed = wasPassing;
    this.report = { name: check.name, service, task, status: wasPassing ? 'passing' : 'pending', output: '' };
    if (!destination) return;
    if ('problem' in destination) {
      this.report = { ...this.report, status: 'failing', output: clip(destination.problem) };
      return;
    }
    const delayMs = Math.min(initialDelayMs, sinceMs + initialDelayMs - effects.clock.nowMs());
    if (delayMs > 0) this.#runAfter(delayMs, destination);
    else void this.#run(destination);
  }

  get awaitsFirstProbe(): boolean {
    const { role, destination } = this.target;
    return role === 'check' && destination !== undefined && this.report.status === 'pending' && this.#probes === 0;
  }

  close(): void {
    this.#isClosed = true;
    this.#cancel?.();
  }

  #runAfter(delayMs: number, destination: Destination): void {
    this.#cancel = this.#effects.clock.after(delayMs, () => void this.#run(destination));
  }

  async #run(destination: Destination): Promise<void> {
    const { status, output } = await this.#probe(destination);
    if (this.#isClosed) return;
    const { role, check, failureThreshold, successThreshold, variables } = this.target;
    this.#hasPassed ||= status === 'passing';
    // A rollout is waiting for the first pass, and should not wait out a whole interval for it. Probes that restart a
    // task keep their pace, which is what their thresholds count in.
    const isEager = !this.#hasPassed && (role === 'check' || role === 'readiness');
    const eagerMs = isEager ? backoffMs(this.#probes, firstEagerDelayMs, longestEagerDelayMs) : Infinity;
    this.#probes += 1;
    this.#runAfter(Math.max(firstEagerDelayMs, Math.min(eagerMs, check.intervalMs)), destination);
    if (status === 'unknown') return;

    this.#streak = { status, length: status === this.#streak.status ? this.#streak.length + 1 : 1 };
    const threshold = status === 'passing' ? successThreshold : failureThreshold;
    if (status === this.report.status || this.#streak.length < threshold) return;
    this.report = { ...this.report, status, output: clip(hideValues(output, variables)) };
    this.#onChange();
  }

  async #probe(destination: Destination): Promise<Result> {
    const { timeoutMs } = this.target.check;
    const controller = new AbortController();
    const cancelTimer = this.#effects.clock.after(timeoutMs, () => controller.abort());
    this.#cancel = () => controller.abort();
    try {
      await this.#ask(destination, controller.signal);
      return { status: 'passing', output: '' };
    } catch (error) {
      if (controller.signal.aborted)
        return { status: 'failing', output: `no answer within ${formatDuration(timeoutMs)}` };
      return { status: error instanceof DriverUnavailable ? 'unknown' : 'failing', output: messageOf(error) };
    } finally {
      cancelTimer();
    }
  }

  async #ask(destination: Destination, signal: AbortSignal): Promise<void> {
    const { check } = this.target;
    const { probe, drivers } = this.#effects;
    if (check.type !== 'script' && 'host' in destination) return probe(check, destination, signal);
    assert(check.type === 'script' && 'launch' in destination, 'only a script check runs inside a task');
    const command = [check.command, ...check.args];
    const { exitCode, output } = await drivers[destination.driver].exec(destination.launch, command, signal);
    if (exitCode !== 0) throw new Error([`exited with code ${exitCode}`, output.trim()].filter(Boolean).join(': '));
  }
}
