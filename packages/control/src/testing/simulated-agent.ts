import type { AllocationReport, Assignment } from '@roost/shared/allocation';
import type { DesiredSet } from '@roost/shared/protocol';
import { SimulatedHost } from './simulated-host.ts';

export interface Container {
  assignment: Assignment;
  report: AllocationReport;
  trial: number;
  trialSinceMs: number;
  passingSinceMs?: number;
  stoppingForTicks?: number;
}

/**
 * Keeps an agent's side of the protocol, one step a tick. An image's name says how it behaves: "missing" cannot be
 * pulled, "crash" exits at once, "task" completes after a few seconds, and "sick" runs without ever passing its check.
 */
export class SimulatedAgent {
  readonly containers = new Map<string, Container>();
  readonly host = new SimulatedHost();
  isConnected = true;
  canPull = true;
  /** How long a container takes to exit. */
  stopTicks = 0;
  isFailingChecks = false;
  /** Something that is not Roost's is in the way of every start. */
  isObstructed = false;
  /** Digests of tags that this node already has, and so does not ask the registry about. */
  readonly localTags = new Map<string, string>();
  /** Allocations whose pull never ends. */
  readonly stalledIds = new Set<string>();
  #desired: Pick<DesiredSet, 'assignments' | 'stopping'> = { assignments: [], stopping: [] };

  constructor(readonly registry: Map<string, string>) {}

  running() {
    return [...this.containers.values()].filter(({ report }) => report.phase === 'running');
  }

  crash(jobId: string) {
    for (const container of this.running())
      if (container.assignment.job.id === jobId) end(container, 'failed', 'it crashed');
  }

  tick(desired: DesiredSet | undefined, nowMs: number): AllocationReport[] {
    this.#desired = desired ?? this.#desired;
    if (desired?.hostOrder) this.host.take(desired.hostOrder, this.running().length);
    const { assignments, stopping } = this.#desired;
    for (const assignment of assignments) this.#advance(assignment, nowMs);
    for (const [id, container] of this.containers) {
      if (assignments.some((assignment) => assignment.id === id)) continue;
      if (!stopping.includes(id)) this.containers.delete(id);
      else if (container.report.phase === 'running' && (container.stoppingForTicks ?? 0) < this.stopTicks) {
        container.stoppingForTicks = (container.stoppingForTicks ?? 0) + 1;
        container.report = { ...container.report, isPassing: false };
      } else if (container.report.phase !== 'failed') end(container, 'complete');
    }
    const unknown = stopping.filter((id) => !this.containers.has(id)).map((id) => blankReport(id, 'complete'));
    return [...[...this.containers.values()].map(({ report }) => report), ...unknown];
  }

  #advance(assignment: Assignment, nowMs: number) {
    const { id, trial } = assignment;
    const container = this.containers.get(id) ?? {
      assignment,
      report: blankReport(id, 'preparing'),
      trial,
      trialSinceMs: nowMs,
    };
    this.containers.set(id, container);
    container.assignment = assignment;
    if (this.stalledIds.has(id)) return;
    if (container.trial !== trial) Object.assign(container, { trial, trialSinceMs: nowMs });
    const image = imageOf(assignment);
    const { phase, digests } = container.report;
    const pinned = assignment.digests[image];
    if (phase === 'preparing' || (phase === 'prepared' && pinned && pinned !== digests[image])) {
      if (image.includes('missing') || !this.canPull) return end(container, 'failed', `cannot pull ${image}`);
      const local = assignment.resolvesTags ? undefined : this.localTags.get(image);
      const digest = pinned ?? local ?? this.registry.get(image) ?? `sha256:${image}`;
      container.report = { ...container.report, phase: 'prepared', digests: { [image]: digest } };
    } else if (phase === 'prepared') {
      const isBlocked =
        this.isObstructed || this.running().some(({ report }) => assignment.startAfter.includes(report.id));
      if (assignment.intent === 'run' && !isBlocked) container.report = { ...container.report, phase: 'running' };
      container.trialSinceMs = nowMs;
    } else if (phase === 'running') {
      if (image.includes('crash')) return end(container, 'failed', 'it crashed');
      if (image.includes('task') && nowMs - container.trialSinceMs >= 3000) return end(container, 'complete');
      this.#judge(container, !image.includes('sick') && !this.isFailingChecks, nowMs);
    }
  }

  #judge(container: Container, isPassing: boolean, nowMs: number) {
    const { trial, group } = container.assignment;
    container.passingSinceMs = isPassing ? (container.passingSinceMs ?? nowMs) : undefined;
    let { verdict } = container.report;
    if (verdict?.trial !== trial) {
      const hasPassed = nowMs - (container.passingSinceMs ?? Infinity) >= group.update.minHealthyTimeMs;
      if (hasPassed && group.update.healthCheck !== 'manual') verdict = { trial, isHealthy: true };
      else if (nowMs - container.trialSinceMs >= group.update.healthyDeadlineMs)
        verdict = { trial, isHealthy: false, reason: 'too late' };
    }
    const checks = [{ name: 'http', service: 'app', status: isPassing ? 'passing' : 'failing', output: '' }] as const;
    container.report = { ...container.report, isPassing, verdict, checks };
  }
}

export function imageOf({ group }: Assignment): string {
  const config = group.tasks[0]?.config;
  return config?.driver === 'docker' ? config.image : '';
}

function end(container: Container, phase: 'complete' | 'failed', reason?: string) {
  container.report = { ...container.report, phase, reason, isPassing: false };
}

function blankReport(id: string, phase: AllocationReport['phase']): AllocationReport {
  return { id, phase, digests: {}, isPassing: false, tasks: [], checks: [] };
}
