import assert from 'node:assert';
import { messageOf } from '@roost/shared/errors';
import type { Driver, Fetched, FetchOptions, Launch, TaskRef } from '../drivers/driver.ts';
import { relativeBindsOf } from './bind-sources.ts';
import type { RunnerContext } from './context.ts';
import type { TaskPlan } from './plan.ts';
import type { TaskRecord } from './records.ts';

export interface SuppliedTask {
  readonly ref: TaskRef;
  readonly driver: Driver;
  readonly record: TaskRecord;
  makeFolders(): Promise<void>;
}

export interface Recorder {
  announce(type: string, message: string): void;
  update(change: Partial<TaskRecord>): void;
}

/** Gets what a task needs before it starts, its files, artifacts and image, and notes them in its record. */
export class Supplies {
  /** Cuts short the pull or download that is under way. */
  fetching: AbortController | undefined;
  /** The last try may have failed because someone pruned the image. */
  doubtsImage = false;
  readonly #task: SuppliedTask;
  readonly #context: RunnerContext;
  readonly #recorder: Recorder;

  constructor(task: SuppliedTask, context: RunnerContext, recorder: Recorder) {
    this.#task = task;
    this.#context = context;
    this.#recorder = recorder;
  }

  async carry({ carried = [], launch }: TaskPlan): Promise<void> {
    await this.#task.makeFolders();
    const { writeCarriedFiles } = await import('./carried-files.ts');
    await writeCarriedFiles(launch.folders, carried);
    this.#recorder.update({ hasCarriedFiles: true, retry: undefined });
  }

  /** Gets its next artifact. */
  async download({ files, launch }: TaskPlan): Promise<void> {
    const { artifacts: done = 0 } = this.#task.record;
    const artifact = files?.artifacts[done];
    assert(artifact, 'a task downloads only while it lacks an artifact');
    this.fetching = new AbortController();
    const { signal } = this.fetching;
    if (done === 0) this.#recorder.announce('Downloading Artifacts', 'Downloading its artifacts');
    await this.#task.makeFolders();
    const { fetchArtifact } = await import('../artifacts/fetch-artifact.ts');
    await fetchArtifact(artifact, launch, signal);
    this.#recorder.update({ artifacts: done + 1, retry: undefined });
  }

  async fetch(plan: TaskPlan): Promise<void> {
    const { image, pinnedDigest, resolvesTag } = plan;
    const { digest, imageId } = await this.#pull(plan, {
      digest: pinnedDigest,
      resolvesTag: resolvesTag && pinnedDigest === undefined,
    });
    this.#recorder.update({ fetched: { image, pinnedDigest, digest, imageId }, isCreated: false });
  }

  /** All that a driver needs to create or start the task. */
  async launch(plan: TaskPlan, step: 'create' | 'start'): Promise<Launch> {
    await this.#task.makeFolders();
    if (this.doubtsImage) await this.#restoreImage(plan);
    const { config, dns, folders } = plan.launch;
    // A folder made now could be in the way of a file that an earlier task is yet to write.
    const binds = relativeBindsOf(config).filter(({ creates }) => step === 'start' || !plan.hasLateFiles || creates);
    await this.#context.folders.makeBindSources(folders, binds);
    const servers = config.driver === 'docker' && !dns?.servers.length ? await this.#context.resolver() : undefined;
    return {
      ...launchOf(plan, this.#task.record),
      dns: servers ? { searches: [], options: [], ...dns, servers } : dns,
    };
  }

  #pull(plan: TaskPlan, options: Omit<FetchOptions, 'onProgress'>): Promise<Fetched> {
    this.fetching = new AbortController();
    const onProgress = (message: string): void => this.#recorder.announce('Driver', message);
    return this.#task.driver.fetch(plan.launch.config, { ...options, onProgress }, this.fetching.signal);
  }

  /** If it is still here, no registry is needed. */
  async #restoreImage(plan: TaskPlan): Promise<void> {
    const { fetched } = this.#task.record;
    this.doubtsImage = false;
    try {
      const { imageId } = await this.#pull(plan, { digest: fetched?.digest, resolvesTag: false, isRestoring: true });
      this.#recorder.update({ fetched: { ...fetched, imageId } });
    } catch (error) {
      this.#context.log.debug(this.#task.ref, `Cannot fetch the image again: ${messageOf(error)}`);
    }
  }
}

export function launchOf({ launch }: TaskPlan, { fetched = {} }: TaskRecord): Launch {
  return { ...launch, fetched };
}
