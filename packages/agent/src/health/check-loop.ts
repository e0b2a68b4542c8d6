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
import { CheckWarning } from './probe.ts';

export type CheckEffects = Pick<Effects, 'clock' | 'probe' | 'drivers'>;

/** `unknown` is an engine that does not answer, which says nothing about the task. */
type Result = {
  readonly status: 'passing' | 'failing' | 'unknown';
  readonly output: string;
  readonly isWarning?: boolean;
};

const firstEagerDelayMs = 50;
const longestEagerDelayMs = 1000;

/** Probes one check again and again, and calls back when its status changes. */
export class CheckLoop {
  readonly target: CheckTarget;
  report: CheckReport;
  /** It fails, but only with what Consul calls a warning. */
  isWarning = false;
  /** It has failed as often as its `check_restart` allows. */
  demandsRestart = false;
  /** Monotonic. */
  readonly #graceEndsAtMs: number;
  #strikes: { readonly count: number; readonly lastAtMs: number } | undefined;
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
    const graceMs = check.restart?.graceMs ?? 0;
    this.#graceEndsAtMs = effects.clock.monotonicMs() + Math.min(graceMs, sinceMs + graceMs - effects.clock.nowMs());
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
    const { status, output, isWarning = false } = await this.#probe(destination);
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
    if (this.#streak.length < threshold) return;
    const hasChanged = status !== this.report.status || isWarning !== this.isWarning;
    if (hasChanged) this.report = { ...this.report, status, output: clip(hideValues(output, variables)) };
    this.isWarning = isWarning;
    this.#countStrike(isEager);
    if (hasChanged || this.demandsRestart) this.#onChange();
  }

  /** Eager probes count once an interval, so that a limit of 3 at 10 s gives a slow starter its 20 s. */
  #countStrike(isEager: boolean): void {
    const { restart, intervalMs } = this.target.check;
    const nowMs = this.#effects.clock.monotonicMs();
    if (!restart?.limit || nowMs < this.#graceEndsAtMs) return;
    if (this.report.status !== 'failing' || (this.isWarning && restart.ignoresWarnings)) this.#strikes = undefined;
    else if (!isEager || nowMs - (this.#strikes?.lastAtMs ?? -Infinity) >= intervalMs) {
      this.#strikes = { count: (this.#strikes?.count ?? 0) + 1, lastAtMs: nowMs };
    }
    this.demandsRestart = (this.#strikes?.count ?? 0) >= restart.limit;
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
      if (error instanceof DriverUnavailable) return { status: 'unknown', output: error.message };
      if (controller.signal.aborted)
        return { status: 'failing', output: `no answer within ${formatDuration(timeoutMs)}` };
      return { status: 'failing', output: messageOf(error), isWarning: error instanceof CheckWarning };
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
    if (exitCode === 0) return;
    const message = [`exited with code ${exitCode}`, output.trim()].filter(Boolean).join(': ');
    throw exitCode === 1 ? new CheckWarning(message) : new Error(message);
  }
}
