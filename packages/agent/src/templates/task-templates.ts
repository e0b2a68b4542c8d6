import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { messageOf } from '@roost/shared/errors';
import { sha256Of } from '@roost/shared/sha256';
import * as v from 'valibot';
import { allocationFolderOf } from '../runner/task-paths.ts';
import { openReplaceableFile, type VersionedFile } from '../state/versioned-file.ts';
import type { DueReactions, TemplateProblem, TemplateSetting } from './setting.ts';
import { TemplateFile } from './template-file.ts';

export type { DueReactions, TemplateProblem, TemplateSetting };

const memorySchema = v.object({
  seed: v.string(),
  /** In the order of the task's templates. */
  files: v.array(
    v.object({
      content: v.optional(v.object({ digest: v.string(), atMs: v.number() })),
      /** The digest of what the task started with, or was last told of. */
      seen: v.optional(v.string()),
    }),
  ),
});
type Memory = v.InferOutput<typeof memorySchema>;

/** How often the files that templates read are looked at, and a failed write is tried again. */
const pollMs = 2000;

/**
 * Keeps one task's rendered files up to date. No reaction is queued: one is due for as long as a file differs from what
 * the task has seen, and that is kept on disk, so a crash neither loses a reaction nor makes one up.
 */
export class TaskTemplates {
  readonly #setting: TemplateSetting;
  readonly #store: VersionedFile<Memory>;
  readonly #seed: string;
  readonly #files: readonly TemplateFile[];
  readonly #stale = new Set<TemplateFile>();
  readonly #waits = new Map<TemplateFile, { readonly sinceMs: number; readonly cancel: () => void }>();
  #seen: readonly (string | undefined)[];
  #saved: string;
  #saveProblem: TemplateProblem | undefined;
  #announced: string | undefined;
  #work: Promise<unknown> = Promise.resolve();
  #cancelPoll: (() => void) | undefined;
  #isStopped = false;

  /** Resolves after a first attempt at every template, with what is known by then. */
  static async open(setting: TemplateSetting): Promise<TaskTemplates> {
    const name = `.templates-${sha256Of(setting.task).slice(0, 12)}.json`;
    const file = path.join(allocationFolderOf(setting.folders), name);
    const store = await openReplaceableFile(file, memorySchema);
    const templates = new TaskTemplates(setting, store);
    await templates.#inTurn(() => templates.#begin());
    return templates;
  }

  private constructor(setting: TemplateSetting, store: VersionedFile<Memory>) {
    this.#setting = setting;
    this.#store = store;
    this.#seed = store.initial?.seed ?? randomBytes(32).toString('hex');
    this.#seen = store.initial?.files.map(({ seen }) => seen) ?? [];
    this.#saved = JSON.stringify(store.initial ?? null);
    this.#files = setting.templates.map((template, at) => {
      const file: TemplateFile = new TemplateFile(template, setting, `${this.#seed}/${at}`, () => this.#onInput(file));
      return file;
    });
  }

  /** Every file is there, so the task may start. */
  get isReady(): boolean {
    return this.#files.every(({ content }) => content !== undefined);
  }

  /** There can be one while `isReady`: the last good file is then kept. */
  get problem(): TemplateProblem | undefined {
    const problems = this.#files.flatMap(({ problem }) => problem ?? []);
    return problems.find(({ kind }) => kind === 'failed') ?? problems[0] ?? this.#saveProblem;
  }

  /** From the templates with `env = true`. A later one wins. */
  get env(): Readonly<Record<string, string>> {
    return Object.fromEntries(this.#files.flatMap(({ env }) => Object.entries(env)));
  }

  get due(): DueReactions | undefined {
    const digests = this.#digests();
    const changed = this.#setting.templates.filter(({ reaction }, at) => {
      return reaction.mode !== 'noop' && this.#seen[at] && digests[at] && digests[at] !== this.#seen[at];
    });
    if (changed.length === 0) return undefined;
    const all = [...new Map(changed.map(({ reaction }) => [JSON.stringify(reaction), reaction])).values()];
    const restart = all.find(({ mode }) => mode === 'restart');
    return {
      reactions: restart ? [restart] : all,
      splayMs: Math.max(...changed.map(({ splayMs }) => splayMs)),
      digests,
    };
  }

  /** Comes just before each start of the task, which then finds what is on disk. Read `env` after it. */
  markStarting(): Promise<void> {
    return this.#inTurn(() => this.#markSeen(this.#digests()));
  }

  /** A file that has changed again since `due` was read stays due. */
  markDone(due: DueReactions): Promise<void> {
    return this.#inTurn(() => this.#markSeen(due.digests));
  }

  /** Nothing is written once this resolves. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#work;
    this.#cancelPoll?.();
    for (const { cancel } of this.#waits.values()) cancel();
    for (const { inputs } of this.#files) inputs.dropAll();
  }

  async #begin(): Promise<void> {
    for (const [at, file] of this.#files.entries()) {
      const content = this.#store.initial?.files[at]?.content;
      if (content) await file.resume(content);
      this.#stale.add(file);
    }
    await this.#refresh();
    this.#announced = this.#summary();
  }

  #onInput(file: TemplateFile): void {
    const { clock } = this.#setting;
    const { wait } = file.template;
    const earlier = this.#waits.get(file);
    earlier?.cancel();
    const render = (): void => {
      this.#waits.delete(file);
      if (this.#stale.size === 0) this.#inBackground(() => this.#refresh());
      this.#stale.add(file);
    };
    if (wait && file.content && !this.#isStopped) {
      const sinceMs = earlier?.sinceMs ?? clock.monotonicMs();
      const delayMs = Math.min(wait.minMs, sinceMs + wait.maxMs - clock.monotonicMs());
      this.#waits.set(file, { sinceMs, cancel: clock.after(delayMs, render) });
    } else render();
  }

  async #refresh(): Promise<void> {
    const stale = this.#files.filter((file) => this.#stale.has(file));
    this.#stale.clear();
    for (const file of stale) if (!this.#isFrozen(file)) await file.refresh();
    await this.#save();
    this.#armPoll();
  }

  async #poll(): Promise<void> {
    this.#cancelPoll = undefined;
    for (const file of this.#files) {
      if ((await file.inputs.readFiles()) || (file.needsRetry && !this.#waits.has(file))) this.#onInput(file);
    }
    await this.#save();
    this.#armPoll();
  }

  #armPoll(): void {
    if (!this.#saveProblem && !this.#files.some((file) => file.needsRetry || file.inputs.hasFiles)) return;
    this.#cancelPoll ??= this.#setting.clock.after(pollMs, () => this.#inBackground(() => this.#poll()));
  }

  #isFrozen(file: TemplateFile): boolean {
    return file.template.isOnce && file.content !== undefined && this.#seen[this.#files.indexOf(file)] !== undefined;
  }

  async #markSeen(digests: DueReactions['digests']): Promise<void> {
    if (this.#isStopped) return;
    this.#seen = digests;
    for (const file of this.#files) if (this.#isFrozen(file)) file.freeze();
    await this.#save();
    this.#announced = this.#summary();
    this.#armPoll();
  }

  /** A full disk must not keep a task from starting, so a failure is shown and tried again. */
  async #save(): Promise<void> {
    const memory = {
      seed: this.#seed,
      files: this.#files.map(({ content }, at) => ({ content, seen: this.#seen[at] })),
    };
    const json = JSON.stringify(memory);
    try {
      if (json !== this.#saved) await this.#store.write(memory);
      this.#saved = json;
      this.#saveProblem = undefined;
    } catch (error) {
      this.#saveProblem = { kind: 'failed', message: `cannot record what its templates rendered: ${messageOf(error)}` };
    }
  }

  #digests(): (string | undefined)[] {
    return this.#files.map(({ content }) => content?.digest);
  }

  #summary(): string {
    return JSON.stringify([this.#digests(), this.problem]);
  }

  #inBackground(step: () => Promise<void>): void {
    void this.#inTurn(async () => {
      if (this.#isStopped) return;
      await step();
      const before = this.#announced;
      this.#announced = this.#summary();
      if (this.#announced !== before && !this.#isStopped) this.#setting.onChange();
    });
  }

  #inTurn(step: () => Promise<void>): Promise<void> {
    const done = this.#work.then(step);
    this.#work = done.catch(() => undefined);
    return done;
  }
}
