import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { FSWatcher } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import type { Clock } from '@roost/shared/clock';
import type { RawExecConfig } from '@roost/shared/driver-config';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type {
  Driver,
  DriverFingerprint,
  DriverListener,
  ExecResult,
  Fetched,
  Launch,
  LogOptions,
  Observation,
  TaskRef,
} from '../driver.ts';
import { notRunning, signalNamed } from '../kill-signal.ts';
import { taskKeyOf } from '../task-key.ts';
import { findTool, resolveCommand, toolPath } from './command.ts';
import { execBeside } from './exec.ts';
import { changesIn, watchFolder } from './folder-watch.ts';
import { supervisorArguments } from './live-runs.ts';
import { LogFiles, logsFolderName } from './log-files.ts';
import { identify, isAlive, readBootId, signalGroup } from './processes.ts';
import { describeExit, isRunning, type Run } from './run-file.ts';
import { Runs } from './runs.ts';
import { spareFolderOf } from './spare-folder.ts';
import { supervisorScript } from './supervisor.ts';
import { keepTaskFile, readTaskFile } from './task-file.ts';

export interface RawExecOptions {
  /** A folder for this driver alone. */
  readonly stateDir: string;
  readonly clock: Clock;
  readonly log: Logger;
}

/** The net under the watches, for a task whose supervisor was killed. */
const sweepIntervalMs = 30_000;

/** Runs tasks as plain processes. All that it knows of a task is in that task's folder under `stateDir`. */
export class RawExecDriver implements Driver<RawExecConfig> {
  readonly #stateDir: string;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #runs: Runs;
  /** Both by folder. */
  readonly #watchers = new Map<string, readonly (FSWatcher | undefined)[]>();
  readonly #starts = new Map<string, Promise<void>>();
  #listener: DriverListener | undefined;
  #cancelSweep: (() => void) | undefined;
  #bootId = '';
  #problem: string | undefined;

  constructor({ stateDir, clock, log }: RawExecOptions) {
    this.#stateDir = path.resolve(stateDir);
    this.#clock = clock;
    this.#log = log;
    this.#runs = new Runs(log);
  }

  async open(listener: DriverListener): Promise<void> {
    this.#listener = listener;
    await mkdir(this.#stateDir, { recursive: true, mode: 0o700 });
    try {
      this.#bootId = readBootId();
      await findTool('setsid');
      await this.#runs.recover(this.#stateDir, this.#bootId);
    } catch (error) {
      this.#problem = process.platform === 'linux' ? messageOf(error) : 'raw_exec runs on Linux only.';
    }
    for (const task of await this.list()) this.#watch(task);
    this.#sweepLater();
  }

  async close(): Promise<void> {
    this.#listener = undefined;
    this.#cancelSweep?.();
    for (const folder of this.#watchers.keys()) this.#unwatch(folder);
  }

  fingerprint(): DriverFingerprint {
    const isHealthy = this.#problem === undefined;
    return {
      status: { isDetected: isHealthy, isHealthy, description: this.#problem ?? 'Healthy' },
      attributes: isHealthy ? { 'driver.raw_exec': '1' } : {},
    };
  }

  async list(): Promise<readonly TaskRef[]> {
    const names = await readdir(this.#stateDir);
    const tasks = await Promise.all(names.map((name) => readTaskFile(path.join(this.#stateDir, name))));
    return tasks.filter((task) => task !== undefined);
  }

  async fetch(): Promise<Fetched> {
    return {};
  }

  /** Looks the command up already, so that a missing one shows before the old allocation is stopped. */
  async create(launch: Launch<RawExecConfig>): Promise<void> {
    killSignalOf(launch);
    await resolveCommand(launch);
    await this.#makeFolder(launch);
  }

  start(launch: Launch<RawExecConfig>, signal: AbortSignal): Promise<void> {
    const folder = this.#folderOf(launch);
    const started = this.#starts.get(folder) ?? this.#start(launch, signal).finally(() => this.#starts.delete(folder));
    this.#starts.set(folder, started);
    return started;
  }

  async inspect(task: TaskRef): Promise<Observation> {
    const folder = this.#folderOf(task);
    const run = await this.#runs.read(folder);
    if (!run) return { state: (await readTaskFile(folder)) ? 'created' : 'missing' };
    // Its task file is damaged, or it would have been listed.
    if (this.#listener && !this.#watchers.has(folder)) await Promise.allSettled([this.#makeFolder(task)]);
    if (isRunning(run, this.#bootId)) return { state: 'running', startedAtMs: run.startedAtMs };
    // The supervisor may have recorded the exit, and gone, since the first reading.
    const final = (await this.#runs.read(folder)) ?? run;
    return final.startedAtMs === run.startedAtMs ? describeExit(final, this.#bootId) : this.inspect(task);
  }

  stop(task: TaskRef, signal: AbortSignal): Promise<void> {
    return this.#end(task, undefined, signal);
  }

  async remove(task: TaskRef, signal: AbortSignal): Promise<void> {
    await this.#end(task, 'SIGKILL', signal);
    const folder = this.#folderOf(task);
    this.#unwatch(folder);
    await this.#runs.forget(folder);
    // The task file goes last, so that what a crash leaves of the folder is still listed.
    await rm(path.join(folder, logsFolderName), { recursive: true, force: true, maxRetries: 3 });
    await rm(folder, { recursive: true, force: true });
  }

  exec(launch: Launch<RawExecConfig>, command: readonly string[], signal: AbortSignal): Promise<ExecResult> {
    return execBeside(launch, command, signal);
  }

  /** Goes to the main process alone: SIGHUP tells it to reload, and would end its children. */
  async signal(task: TaskRef, name: string, signal: AbortSignal): Promise<void> {
    const named = signalNamed(name, 'name');
    process.kill(await this.pidOf(task, signal), named);
  }

  /** That of a running task's main process, which leads its group and its session. */
  async pidOf(task: TaskRef, signal: AbortSignal): Promise<number> {
    const main = (await this.#spawnedRun(this.#folderOf(task), signal))?.main;
    if (!main || !isAlive(main)) throw notRunning(task);
    return main.pid;
  }

  /** Plain processes use the host's network. */
  async releaseNetwork(): Promise<void> {}

  async *logs(task: TaskRef, options: LogOptions, signal: AbortSignal): AsyncIterable<Uint8Array> {
    const folder = this.#folderOf(task);
    const files = new LogFiles(folder, options.source);
    await files.seek(options.origin, options.offsetBytes);
    for await (const _ of changesIn([folder, path.join(folder, logsFolderName)], this.#clock, signal)) {
      const isLastRound = !options.follow || !(await this.#liveRun(folder));
      yield* files.readOn();
      if (isLastRound) return;
    }
  }

  async #start(launch: Launch<RawExecConfig>, signal: AbortSignal): Promise<void> {
    const folder = this.#folderOf(launch);
    const previous = await this.#runs.read(folder);
    if (previous && isRunning(previous, this.#bootId)) return;
    const killSignal = killSignalOf(launch);
    const command = await resolveCommand(launch);
    await this.#makeFolder(launch);
    const stdoutIndex = await new LogFiles(folder, 'stdout').newestIndex();
    const stderrIndex = await new LogFiles(folder, 'stderr').newestIndex();
    signal.throwIfAborted();

    const startedAtMs = Math.max(this.#clock.nowMs(), (previous?.startedAtMs ?? 0) + 1);
    const terms = { startedAtMs, killSignal, killTimeoutMs: launch.killTimeoutMs };
    // The shell gets its script only once it is on record. If the agent dies before that, it exits having run nothing.
    const shell = spawn('/bin/sh', supervisorArguments(taskKeyOf(launch), terms), {
      cwd: folder,
      env: { PATH: toolPath() },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    await once(shell, 'spawn');
    shell.unref();
    shell.on('exit', () => this.#listener?.onTaskChange(refOf(launch)));
    shell.stdin.on('error', (error) => this.#log.warn({ task: launch.task }, `Its supervisor died: ${error.message}`));
    try {
      const supervisor = shell.pid === undefined ? undefined : identify(shell.pid);
      if (!supervisor) throw new Error("The task's supervisor, /bin/sh, exited at once.");
      const home = await this.#runs.begin(folder, { format: 1, bootId: this.#bootId, supervisor, ...terms });
      const spareFolder = home === folder ? undefined : home;
      if (spareFolder) this.#watch(refOf(launch));
      shell.stdin.write(supervisorScript(command, { ...launch.logs, stdoutIndex, stderrIndex, spareFolder }));
    } finally {
      shell.stdin.end();
    }
    await this.#spawnedRun(folder, signal);
  }

  async #end(task: TaskRef, killSignal: string | undefined, signal: AbortSignal): Promise<void> {
    const folder = this.#folderOf(task);
    await Promise.allSettled([this.#starts.get(folder)]);
    const run = await this.#spawnedRun(folder, signal);
    const main = run?.main;
    if (!main) return;
    signalGroup(main, killSignal ?? run.killSignal);
    const cancel = this.#clock.after(run.killTimeoutMs, () => this.#kill(run));
    try {
      for await (const _ of changesIn([folder, spareFolderOf(folder)], this.#clock, signal)) {
        if ((await this.#liveRun(folder))?.startedAtMs !== run.startedAtMs) break;
      }
    } finally {
      cancel();
    }
    // A supervisor that was killed has not cleared the group.
    this.#kill(run);
  }

  #kill({ main }: Run): void {
    try {
      if (main) signalGroup(main, 'SIGKILL');
    } catch (error) {
      this.#log.warn({ pid: main?.pid }, `Cannot kill a task: ${messageOf(error)}`);
    }
  }

  async #liveRun(folder: string): Promise<Run | undefined> {
    const run = await this.#runs.read(folder);
    return run && isRunning(run, this.#bootId) ? run : undefined;
  }

  /** The live run, once its supervisor has recorded the task's process. */
  async #spawnedRun(folder: string, signal: AbortSignal): Promise<Run | undefined> {
    let run: Run | undefined;
    for await (const _ of changesIn([folder, spareFolderOf(folder)], this.#clock, signal)) {
      run = await this.#liveRun(folder);
      if (!run || run.main) break;
    }
    return run;
  }

  async #makeFolder(task: TaskRef): Promise<void> {
    const folder = this.#folderOf(task);
    await mkdir(path.join(folder, logsFolderName), { recursive: true, mode: 0o700 });
    this.#watch(refOf(task));
    await keepTaskFile(folder, task);
  }

  #watch(task: TaskRef): void {
    const folder = this.#folderOf(task);
    if (!this.#listener) return;
    this.#unwatch(folder);
    const watch = (each: string): FSWatcher | undefined => watchFolder(each, () => this.#listener?.onTaskChange(task));
    this.#watchers.set(folder, [folder, spareFolderOf(folder)].map(watch));
  }

  #unwatch(folder: string): void {
    for (const watcher of this.#watchers.get(folder) ?? []) watcher?.close();
    this.#watchers.delete(folder);
  }

  #sweepLater(): void {
    this.#cancelSweep = this.#clock.after(sweepIntervalMs, () => {
      this.#sweepLater();
      if (this.#watchers.size > 0) this.#listener?.onTaskChange();
    });
  }

  #folderOf(task: TaskRef): string {
    return path.join(this.#stateDir, taskKeyOf(task));
  }
}

function refOf({ allocationId, task }: TaskRef): TaskRef {
  return { allocationId, task };
}

/** SIGINT is Nomad's default for plain processes. */
function killSignalOf(launch: Launch): string {
  return signalNamed(launch.killSignal || 'SIGINT');
}
