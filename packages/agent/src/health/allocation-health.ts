import type { AllocationReport, Assignment, CheckReport, ServiceReport } from '@roost/shared/allocation';
import { formatDuration } from '@roost/shared/duration';
import { downTaskOf, exhaustionOf, goalOf, phaseOf } from '../runner/allocation-status.ts';
import { type AllocationView, isWorkDone, longRunningTasks, type TaskView } from '../runner/lifecycle.ts';
import type { AllocationRecord } from '../runner/records.ts';
import { clip, type ProbeOutcome } from '../runner/task-history.ts';
import { type CheckEffects, CheckLoop } from './check-loop.ts';
import { blockTargets, checkTargets, keyOf } from './check-targets.ts';
import { Presumptions } from './presumptions.ts';
import { isServing, reportOf, serviceBlocks } from './service-blocks.ts';
import { judgeHealth } from './verdict.ts';

/** Runs an allocation's checks, and judges its health once for each trial. */
export class AllocationHealth {
  verdict: AllocationReport['verdict'];
  exhaustion: AllocationReport['exhaustion'];
  isPassing = false;
  checks: readonly CheckReport[] = [];
  services: readonly ServiceReport[] = [];
  passingChecks: readonly string[];
  readonly #effects: CheckEffects;
  readonly #onChange: () => void;
  readonly #presumptions = new Presumptions();
  #cancelDoubt: (() => void) | undefined;
  #loops = new Map<string, CheckLoop>();
  #tasks: readonly TaskView[] = [];
  /** `starts` tells one run of the tasks from the next, so that a restart is a break even if its exit was missed. */
  #passing: { readonly sinceMs: number; readonly starts: string } | undefined;
  #trial: { readonly number: number; startedAtMs: number; pausedAtMs?: number } | undefined;
  #cancelTimer: (() => void) | undefined;

  constructor(record: AllocationRecord, effects: CheckEffects, onChange: () => void) {
    this.verdict = record.verdict;
    this.exhaustion = record.exhaustion;
    this.passingChecks = record.passingChecks ?? [];
    this.#effects = effects;
    this.#onChange = onChange;
  }

  get awaitsFirstProbe(): boolean {
    return [...this.#loops.values()].some((loop) => loop.awaitsFirstProbe);
  }

  /** What the startup and liveness probes, and `check_restart`, have to say about their tasks. */
  probeOutcomes(): ProbeOutcome[] {
    return [...this.#loops.values()].flatMap((loop): ProbeOutcome | ProbeOutcome[] => {
      const { role, service, starts } = loop.target;
      const { status, output } = loop.report;
      if (loop.demandsRestart) return restartsFor(loop, this.#tasks);
      const hasFailed = status === 'failing' && (role === 'startup' || role === 'liveness');
      if (!hasFailed && !(status === 'passing' && role === 'startup')) return [];
      const failure = hasFailed ? `failed its ${role} probe: ${output}` : undefined;
      return { task: service, startedAtMs: starts[0], failure };
    });
  }

  update(known: AllocationView): void {
    const { clock } = this.#effects;
    const nowMs = clock.monotonicMs();
    const { view, isInDoubt, askAgainAtMs } = this.#presumptions.apply(known, (task) => this.#vouchesFor(task), nowMs);
    this.#cancelDoubt?.();
    if (Number.isFinite(askAgainAtMs)) this.#cancelDoubt = clock.after(askAgainAtMs - nowMs, this.#onChange);
    const assignment = view.isAssigned && !isWorkDone(view) ? view.plan?.assignment : undefined;
    const isWanted = goalOf(view) !== 'stop';
    this.#runChecks(isWanted ? view : { ...view, plan: undefined });

    this.services = isWanted ? this.#servicesOf(view) : [];

    const tasks = isWanted ? longRunningTasks(view) : [];
    this.#tasks = tasks;
    const loops = [...this.#loops.values()].filter(isShown);
    const imageChecks = tasks.flatMap(imageCheckOf);
    this.checks = [...loops.map((loop) => loop.report), ...imageChecks];
    const usesChecks = assignment?.group.update.healthCheck !== 'task_states';
    const isAboutHook = (task?: string): boolean =>
      task !== undefined && !tasks.some(({ record }) => record.name === task);
    const required = loops.filter(
      (loop) => loop.target.role === 'readiness' || (usesChecks && !isExcused(loop) && !isAboutHook(loop.target.task)),
    );
    const counted = [...required.map((loop) => loop.report), ...(usesChecks ? imageChecks : [])];
    const badCheck = counted.find(({ status }) => status !== 'passing');

    this.isPassing = tasks.length > 0 && !badCheck && tasks.every((task) => isServing(task));
    const starts = tasks.map(({ record }) => record.run?.startedAtMs).join();
    if (!this.isPassing) this.#passing = undefined;
    else if (this.#passing?.starts !== starts) this.#passing = { sinceMs: nowMs, starts };

    this.#cancelTimer?.();
    if (assignment && this.exhaustion?.trial !== assignment.trial) this.#noteExhaustion(assignment, view);
    if (assignment && this.verdict?.trial !== assignment.trial)
      this.#judge(assignment, view, badCheck, isInDoubt, nowMs);
    if (view.isAssigned && view.plan && phaseOf(view) === 'complete') this.#noteCompletion(view.plan.assignment);
  }

  close(): void {
    this.#cancelDoubt?.();
    this.#cancelTimer?.();
    for (const loop of this.#loops.values()) loop.close();
  }

  /** Only a check that does without the driver can. */
  #vouchesFor(task: string): boolean {
    return [...this.#loops.values()].some(
      ({ target, report }) =>
        (target.task ?? task) === task && target.check.type !== 'script' && report.status === 'passing',
    );
  }

  #servicesOf(view: AllocationView): ServiceReport[] {
    const { plan } = view;
    if (!plan) return [];
    return serviceBlocks(view).flatMap((block) => {
      const loops = blockTargets(block, view, plan).map((target) => this.#loops.get(keyOf(target)));
      const doChecksPass = loops.every((loop) => loop?.report.status === 'passing');
      return reportOf(block, plan, doChecksPass) ?? [];
    });
  }

  /** A check that has not changed keeps its loop and its status. */
  #runChecks(view: AllocationView): void {
    const before = this.#loops;
    this.#loops = new Map();
    for (const target of checkTargets(view)) {
      const key = keyOf(target);
      if (this.#loops.has(key)) continue;
      const wasPassing = this.passingChecks.includes(key);
      this.#loops.set(key, before.get(key) ?? new CheckLoop(target, wasPassing, this.#effects, this.#onChange));
    }
    for (const [key, loop] of before) if (!this.#loops.has(key)) loop.close();
    // Until its task has been looked at, a check is not yet the one that was stored.
    if (view.tasks.some(({ seen }) => !seen)) return;
    const passing = [...this.#loops].filter(([, loop]) => isShown(loop) && loop.report.status === 'passing');
    this.passingChecks = passing.map(([key]) => key);
  }

  /** Goes on after the verdict, since a canary can still fail, and only the server knows which one is a canary. */
  #noteExhaustion({ trial }: Assignment, view: AllocationView): void {
    const reason = exhaustionOf(view);
    this.exhaustion = reason === undefined ? undefined : { trial, reason: clip(reason) };
  }

  /** Work that has succeeded is healthy, however soon it ended. */
  #noteCompletion({ trial, group }: Assignment): void {
    if (!group.mayComplete || group.update.healthCheck === 'manual' || this.verdict?.trial === trial) return;
    this.verdict = { trial, isHealthy: true };
  }

  #judge(
    assignment: Assignment,
    view: AllocationView,
    badCheck: CheckReport | undefined,
    isInDoubt: boolean,
    nowMs: number,
  ): void {
    const { trial, intent, group } = assignment;
    const isBlocked = isInDoubt || view.tasks.some(({ blockage }) => blockage !== undefined);
    const isPaused = (isBlocked || (intent === 'prepare' && phaseOf(view) === 'prepared')) && goalOf(view) !== 'stop';
    const startedAtMs = this.#trialStartMs(trial, isPaused, nowMs);
    if (isPaused) return;

    const exhaustion = exhaustionOf(view);
    const facts = { startedAtMs, passingSinceMs: this.#passing?.sinceMs, hasUsedUpRestarts: exhaustion !== undefined };
    const judgement = judgeHealth(facts, group.update, nowMs);
    if (judgement.kind === 'pending') {
      const delayMs = judgement.askAgainAtMs - nowMs;
      if (Number.isFinite(delayMs)) this.#cancelTimer = this.#effects.clock.after(delayMs, this.#onChange);
    } else if (judgement.kind === 'healthy') {
      this.verdict = { trial, isHealthy: true };
    } else {
      this.verdict = {
        trial,
        isHealthy: false,
        reason: clip(exhaustion ?? explainDeadline(assignment, view, badCheck)),
      };
    }
  }

  #trialStartMs(number: number, isPaused: boolean, nowMs: number): number {
    if (this.#trial?.number !== number) this.#trial = { number, startedAtMs: nowMs };
    this.#trial.startedAtMs += nowMs - (this.#trial.pausedAtMs ?? nowMs);
    this.#trial.pausedAtMs = isPaused ? nowMs : undefined;
    return this.#trial.startedAtMs;
  }
}

function isShown({ target: { role } }: CheckLoop): boolean {
  return role === 'check' || role === 'readiness';
}

function isExcused({ target: { check }, isWarning }: CheckLoop): boolean {
  return check.onUpdate === 'ignore' || (check.onUpdate === 'ignore_warnings' && isWarning);
}

/** A task's check restarts that task, and a group's check all of them. */
function restartsFor({ target, report }: CheckLoop, tasks: readonly TaskView[]): ProbeOutcome[] {
  const failure = `is restarted by check_restart, since ${describeCheck(report)}`;
  return tasks
    .filter(({ record }) => target.task === undefined || target.task === record.name)
    .map(({ record }) => ({ task: record.name, startedAtMs: record.run?.startedAtMs, failure }));
}

function imageCheckOf({ record, seen }: TaskView): CheckReport[] {
  if (seen?.state !== 'running' || !seen.health) return [];
  const { status, output } = seen.health;
  return [{ name: 'HEALTHCHECK', service: record.name, task: record.name, status, output: clip(output) }];
}

function explainDeadline({ group }: Assignment, view: AllocationView, badCheck: CheckReport | undefined): string {
  const { healthyDeadlineMs, minHealthyTimeMs } = group.update;
  const restarted = view.tasks.find(({ record }) => record.restarts > 0)?.record.name;
  const subject = restarted === undefined ? 'it' : `task "${restarted}" has restarted, and`;
  const tooBrief = `${subject} has not passed for min_healthy_time (${formatDuration(minHealthyTimeMs)}) without a break`;
  const cause = downTaskOf(view) ?? (badCheck ? describeCheck(badCheck) : tooBrief);
  return `not healthy within healthy_deadline (${formatDuration(healthyDeadlineMs)}): ${cause}`;
}

function describeCheck({ name, service, status, output }: CheckReport): string {
  return `check "${name}" of "${service}" ${status === 'failing' ? `is failing: ${output}` : 'has not passed yet'}`;
}
