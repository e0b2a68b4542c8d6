import { isDeepStrictEqual } from 'node:util';
import { diskFaultOf } from '@roost/shared/disk-fault';
import { messageOf } from '@roost/shared/errors';
import type { TaskTemplates, TemplateProblem } from '../templates/task-templates.ts';
import { writeConfined } from './confined-files.ts';
import type { RunnerContext } from './context.ts';
import { hideValues } from './env-sources.ts';
import { lookupIn } from './environment.ts';
import type { FilesPlan } from './files-plan.ts';
import { FollowedVariables } from './followed-variables.ts';
import type { TaskPlan } from './plan.ts';
import { linkVolumes } from './process-volumes.ts';
import type { TaskRecord } from './records.ts';
import { isRunning, withEvent } from './task-history.ts';
import { allocationFolderOf, hostPathOf } from './task-paths.ts';
import { hasArtifacts, hasCarriedFiles, isWanted, type TaskFacts, type TaskOrder } from './task-step.ts';

export interface FilesView {
  /** The task may start. There can still be a problem, while its files are as they were last rendered. */
  readonly isReady: boolean;
  readonly problem?: TemplateProblem;
  readonly mayRenderLater?: boolean;
  /** Since when its templates have been rendered or tried. */
  readonly openedAtMs?: number;
  /** When to react to a change, its splay included. */
  readonly reactAtMs?: number;
}

export interface FilesOwner {
  makeFolders(): Promise<void>;
  wake(): void;
}

/** Keeps a task's templates, variable files, token and api.sock in its folders. Their code is loaded only if needed. */
export class TaskFiles {
  templates: TaskTemplates | undefined;
  /** For the allocation's status. */
  problem: string | undefined;
  readonly #owner: FilesOwner;
  readonly #context: RunnerContext;
  readonly #variables: FollowedVariables;
  #opened: { readonly plan: FilesPlan; readonly atMs: number } | undefined;
  #failure: string | undefined;
  #closeSocket: (() => void) | undefined;
  #mayRenderLater: ((problem: TemplateProblem) => boolean) | undefined;
  #reactAtMs: number | undefined;
  #wasItsTurn = false;

  constructor(owner: FilesOwner, context: RunnerContext) {
    this.#owner = owner;
    this.#context = context;
    this.#variables = new FollowedVariables(owner, context.clock);
  }

  /** Never rejects, since a task whose files are in trouble must still be looked after. */
  async follow(order: TaskOrder | undefined, { record, seen, steadyMs }: Omit<TaskFacts, 'files'>): Promise<void> {
    const runs = seen.state === 'running';
    if (!isWanted(order)) return runs ? undefined : this.close();
    const { plan, goal } = order;
    const isIdle = record.isDone || record.failure !== undefined || steadyMs < (record.retry?.atMs ?? 0);
    if (!runs && isIdle && !(this.#opened && record.retry)) return this.close();
    const isSupplied = runs || (hasCarriedFiles(record, plan) && hasArtifacts(record, plan));
    if (plan.refusal !== undefined || !isSupplied) return;
    await this.#variables.follow(plan, record);
    if (plan.lack !== undefined) return;
    // Earlier tasks, or a sticky disk, have filled its folders since it was prepared.
    if (goal === 'run' && !this.#wasItsTurn && !runs && plan.files?.late.hasFiles) await this.close();
    this.#wasItsTurn = goal === 'run';
    await this.#open(plan);
    if (this.#opened?.plan.identity && this.#failure === undefined) await this.#listen(plan, record);
  }

  /** Adds a new problem to the task's events, and gives a task that does not run its templates' variables. */
  noted(before: TaskRecord, plan: TaskPlan | undefined): TaskRecord {
    const { isReady, problem, mayRenderLater } = this.view(plan);
    const isExpected = mayRenderLater && !this.#wasItsTurn;
    const message = problem && !isExpected ? hideValues(problem.message, plan?.variables) : undefined;
    // Every template that asks something waits a moment for the server, which is not worth one of the few events.
    const isNews = message !== undefined && message !== this.problem && !message.includes('the server to answer');
    this.problem = message;
    const event = { type: 'Template', atMs: this.#context.clock.nowMs(), message: `The task ${message}` };
    const record = this.#variables.noted(isNews ? withEvent(before, event) : before);
    if (!isReady || isRunning(record) || this.#isEnvOf(record)) return record;
    return { ...record, templateEnv: this.templates?.env };
  }

  /** Call before each start. Resolves with false when the variables have just changed, and the start must wait. */
  async markStarting(record: TaskRecord): Promise<boolean> {
    await this.templates?.markStarting();
    return this.#isEnvOf(record);
  }

  #isEnvOf({ templateEnv = {} }: TaskRecord): boolean {
    return !this.templates || isDeepStrictEqual({ ...this.templates.env }, { ...templateEnv });
  }

  async #open(plan: TaskPlan): Promise<void> {
    const { files } = plan;
    if (!files || isDeepStrictEqual(files, this.#opened?.plan)) return;
    await this.close();
    this.#opened = { plan: files, atMs: this.#context.steadyMs() };
    try {
      if (files.identity || files.links || files.templates.length > 0) await this.#owner.makeFolders();
      if (files.links) await linkVolumes(plan.launch.folders, files.links);
      if (files.identity) await writeToken(plan, files.identity);
      if (files.templates.length > 0) await this.#render(plan, files);
    } catch (error) {
      this.#failure = messageOf(error);
    }
  }

  view(plan: TaskPlan | undefined): FilesView {
    const failure = this.#failure ?? this.#variables.failure;
    if (failure !== undefined) {
      return { isReady: false, problem: { kind: 'failed', message: `could not be given its files: ${failure}` } };
    }
    if (!this.templates) return { isReady: !plan?.files || this.#opened !== undefined };
    const { isReady, problem, due } = this.templates;
    const { steadyMs, random } = this.#context;
    this.#reactAtMs = due && (this.#reactAtMs ?? steadyMs() + Math.round(random() * due.splayMs));
    const mayRenderLater = !isReady && problem !== undefined && this.#mayRenderLater?.(problem);
    return { isReady, problem, mayRenderLater, openedAtMs: this.#opened?.atMs, reactAtMs: this.#reactAtMs };
  }

  /** The next `follow` begins afresh, and reads again whatever the templates take from the task's folders. */
  async close(): Promise<void> {
    await this.templates?.stop();
    this.#closeSocket?.();
    this.#variables.close();
    this.templates = this.#closeSocket = this.#opened = this.#failure = this.#reactAtMs = undefined;
  }

  /** A task that has run before may start without its socket on a faulty disk, and gets it at a later look. */
  async #listen({ launch }: TaskPlan, { run }: TaskRecord): Promise<void> {
    try {
      const { openApiSocket } = await import('./api-socket.ts');
      this.#closeSocket ??= await openApiSocket(launch.folders, this.#context.server);
    } catch (error) {
      if (!run || !diskFaultOf(error)) this.#failure = messageOf(error);
    }
  }

  async #render({ launch }: TaskPlan, files: FilesPlan): Promise<void> {
    const { TaskTemplates } = await import('../templates/task-templates.ts');
    const { mayRenderLater } = await import('./late-inputs.ts');
    const { allocationId, task, folders, owner } = launch;
    const { lookups, clock } = this.#context;
    const node = this.#context.node();
    this.#mayRenderLater = (problem) => mayRenderLater(files, problem);
    this.templates = await TaskTemplates.open({
      templates: files.templates,
      mountSources: files.mountSources,
      env: lookupIn(node, files.variables),
      allocationId,
      task,
      namespace: owner.namespace,
      nodeId: node.id,
      folders,
      lookups,
      clock,
      onChange: () => this.#owner.wake(),
    });
  }
}

async function writeToken(
  { launch: { folders } }: TaskPlan,
  { token, file }: NonNullable<FilesPlan['identity']>,
): Promise<void> {
  if (file) await writeConfined(allocationFolderOf(folders), hostPathOf(folders, file), token, { mode: 0o644 });
}
