import type { CheckReport } from '@roost/shared/allocation';
import { backoffMs } from '@roost/shared/clock';
import { formatDuration } from '@roost/shared/duration';
import { messageOf } from '@roost/shared/errors';
import type { Effects } from '../runner/context.ts';
import { clip } from '../runner/task-history.ts';
import type { CheckTarget } from './check-targets.ts';
import type { Endpoint } from './probe.ts';

const firstEagerDelayMs = 50;
const longestEagerDelayMs = 1000;

/** Probes one check again and again, and calls back when its status changes. */
export class CheckLoop {
  readonly target: CheckTarget;
  report: CheckReport;
  readonly #effects: Pick<Effects, 'clock' | 'probe'>;
  readonly #onChange: () => void;
  #probes = 0;
  #hasPassed = false;
  #isClosed = false;
  #cancel: (() => void) | undefined;

  constructor(target: CheckTarget, effects: Pick<Effects, 'clock' | 'probe'>, onChange: () => void) {
    const { check, service, task, endpoint } = target;
    this.target = target;
    this.#effects = effects;
    this.#onChange = onChange;
    this.report = { name: check.name, service, task, status: 'pending', output: '' };
    if (!endpoint) return;
    if ('problem' in endpoint) this.report = { ...this.report, status: 'failing', output: clip(endpoint.problem) };
    else void this.#run(endpoint);
  }

  get awaitsFirstProbe(): boolean {
    return this.target.endpoint !== undefined && this.report.status === 'pending';
  }

  close(): void {
    this.#isClosed = true;
    this.#cancel?.();
  }

  async #run(endpoint: Endpoint): Promise<void> {
    const problem = await this.#probe(endpoint);
    if (this.#isClosed) return;
    this.#hasPassed ||= problem === undefined;
    // A rollout is waiting for the first pass, and should not wait out a whole interval for it.
    const eagerMs = this.#hasPassed ? Infinity : backoffMs(this.#probes++, firstEagerDelayMs, longestEagerDelayMs);
    const delayMs = Math.max(firstEagerDelayMs, Math.min(eagerMs, this.target.check.intervalMs));
    this.#cancel = this.#effects.clock.after(delayMs, () => void this.#run(endpoint));

    const status = problem === undefined ? 'passing' : 'failing';
    if (status === this.report.status) return;
    this.report = { ...this.report, status, output: clip(problem ?? '') };
    this.#onChange();
  }

  async #probe(endpoint: Endpoint): Promise<string | undefined> {
    const { check } = this.target;
    const controller = new AbortController();
    const cancelTimer = this.#effects.clock.after(check.timeoutMs, () => controller.abort());
    this.#cancel = () => controller.abort();
    try {
      await this.#effects.probe(check, endpoint, controller.signal);
      return undefined;
    } catch (error) {
      return controller.signal.aborted ? `no answer within ${formatDuration(check.timeoutMs)}` : messageOf(error);
    } finally {
      cancelTimer();
    }
  }
}
