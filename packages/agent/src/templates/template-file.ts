import path from 'node:path';
import { messageOf, RoostError } from '@roost/shared/errors';
import { sha256Of } from '@roost/shared/sha256';
import type { Template } from '@roost/shared/task-files';
import { bytesOf, textOf } from '@roost/shared/template/bytes';
import { type CompiledTemplate, compileTemplate } from '@roost/shared/template/compile';
import { type Rendering, renderTemplate } from '@roost/shared/template/render';
import { limits } from '@roost/shared/template/template-error';
import { readConfined } from '../runner/confined-files.ts';
import { allocationFolderOf, hostPathOf } from '../runner/task-paths.ts';
import { readDestination, writeDestination } from './destination.ts';
import { parseEnvFile } from './env-file.ts';
import { hostAddresses } from './host-addresses.ts';
import { Inputs } from './inputs.ts';
import type { TemplateProblem, TemplateSetting } from './setting.ts';

export interface Content {
  readonly digest: string;
  /** The time that the template was shown. */
  readonly atMs: number;
}

/** One template and the file that it keeps up to date. Its methods must not overlap. */
export class TemplateFile {
  readonly template: Template;
  readonly inputs: Inputs;
  readonly #setting: TemplateSetting;
  readonly #seed: string;
  readonly #root: string;
  #compiled: CompiledTemplate | undefined;
  /** Absent until the file is known to be good. */
  content: Content | undefined;
  env: Readonly<Record<string, string>> = {};
  problem: TemplateProblem | undefined;
  /** The problem is with the disk, so no change of an input will end it. */
  needsRetry = false;

  constructor(template: Template, setting: TemplateSetting, seed: string, onInput: () => void) {
    this.template = template;
    this.#setting = setting;
    this.#seed = seed;
    this.#root = allocationFolderOf(setting.folders);
    this.inputs = new Inputs(setting.lookups, setting.folders, onInput);
  }

  /** Takes up the file that an earlier run of the agent wrote, if it is still there. */
  async resume(content: Content): Promise<void> {
    try {
      const bytes = await readDestination(this.#root, this.#target());
      if (!bytes) return;
      this.env = this.template.isEnv ? parseEnvFile(textOf(bytes)) : {};
      this.content = content;
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Renders, and writes the file if it differs. After any trouble the file is as it was. */
  async refresh(): Promise<void> {
    this.needsRetry = false;
    try {
      const target = this.#target();
      this.#compiled ??= await this.#compile();
      const { rendering, atMs } = await this.#render(this.#compiled);
      if (rendering.kind === 'waiting') {
        const message = `is waiting, on line ${rendering.line} of the template for ${this.#name()}, for ${rendering.what}`;
        this.problem = { kind: 'waiting', message };
      } else if (rendering.kind === 'failed') {
        this.#fail(new RoostError('invalid', `line ${rendering.line}: ${rendering.reason}`, { hint: rendering.hint }));
      } else await this.#write(target, rendering.text, atMs);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** It will not be rendered again. */
  freeze(): void {
    this.inputs.dropAll();
    this.problem = undefined;
    this.needsRetry = false;
  }

  async #compile(): Promise<CompiledTemplate> {
    const { text, sourcePath = '', leftDelimiter: left, rightDelimiter: right } = this.template;
    if (text !== undefined) return compileTemplate(text, { left, right });
    const source = await readConfined(this.#root, hostPathOf(this.#setting.folders, sourcePath), limits.sourceLength);
    return compileTemplate(textOf(source).replace(/^\ufeff/, ''), { left, right });
  }

  /** The clock alone is no reason to restart a task, so the time moves on only when something else has changed. */
  async #render(compiled: CompiledTemplate): Promise<{ rendering: Rendering; atMs: number }> {
    const { allocationId, task, namespace, nodeId, env, clock } = this.#setting;
    let atMs = this.content?.atMs ?? Math.round(clock.nowMs());
    let hasReadTime = false;
    const sources = {
      allocationId,
      task,
      namespace,
      nodeId,
      env,
      seed: this.#seed,
      lookup: this.inputs.lookup.bind(this.inputs),
      file: this.inputs.file.bind(this.inputs),
      addresses: hostAddresses,
      nowMs(): number {
        hasReadTime = true;
        return atMs;
      },
    };
    const render = (): Rendering => renderTemplate(compiled, sources, this.template.failsOnMissingKey);
    let rendering = render();
    for (let round = 0; round < 8 && (await this.inputs.readFiles()); round++) rendering = render();
    if (
      hasReadTime &&
      this.content &&
      rendering.kind === 'rendered' &&
      sha256Of(bytesOf(rendering.text)) !== this.content.digest
    ) {
      atMs = Math.round(clock.nowMs());
      rendering = render();
    }
    this.inputs.endRendering(rendering.kind === 'rendered');
    return { rendering, atMs };
  }

  async #write(target: string, text: string, atMs: number): Promise<void> {
    const { folders, mountSources } = this.#setting;
    const env = this.template.isEnv ? parseEnvFile(text) : {};
    const bytes = bytesOf(text);
    // The first write happens even over equal content, such as an artifact's, since it also sets the mode and owner.
    if (!this.content || !(await readDestination(this.#root, target))?.equals(bytes)) {
      const isMounted = mountSources.some((source) => path.resolve(folders.task, source) === target);
      await writeDestination(this.#root, target, bytes, this.template, isMounted);
    }
    this.content = { digest: sha256Of(bytes), atMs };
    this.env = env;
    this.problem = undefined;
  }

  #target(): string {
    return hostPathOf(this.#setting.folders, this.template.destination);
  }

  #name(): string {
    return this.template.destination.replace(`${this.#setting.folders.task}/`, '');
  }

  #fail(error: unknown): void {
    const isInput = error instanceof RoostError;
    this.needsRetry = !isInput || error.code === 'forbidden';
    const hint = isInput && error.hint ? `. ${error.hint.replace(/\.$/, '')}` : '';
    this.problem = {
      kind: 'failed',
      message: `cannot render the template for ${this.#name()}: ${messageOf(error)}${hint}`,
    };
  }
}
