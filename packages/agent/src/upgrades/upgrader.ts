import { readdir, rm } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { describeMissingConsent, isGranted } from '@roost/shared/consent';
import { lockDataDir } from '@roost/shared/data-dir-lock';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { programEntry } from '@roost/shared/program-folder';
import { compareVersions, maxUpgradeTextLength, type ProgramFacts, type UpgradeOrder } from '@roost/shared/upgrade';
import { roostVersion } from '@roost/shared/version';
import type { AgentSettings } from '../settings.ts';
import type { VersionedFile } from '../state/versioned-file.ts';
import { type Executable, type LoadedProgram, trialTimesOf, type UpgradeLink } from './contract.ts';
import { type Kept, openProgramsFile, type Programs } from './programs-file.ts';
import { putBackNewerFiles, readVersionedFiles } from './saved-files.ts';
import { killLeftoverTrial, runTrial } from './trial.ts';

/** A Roost that is on disk, and has yet to pass its trial. */
export interface Candidate extends Executable {
  readonly attemptId: string;
  /** Absent for the installed one. */
  readonly kept?: Kept;
}

/** Chooses among the versions of Roost on a node. It never runs in one that is on trial. */
export class Upgrader {
  readonly #settings: AgentSettings;
  readonly #installed: Executable;
  readonly #log: Logger;
  readonly #file: VersionedFile<Programs>;
  readonly #folder: string;
  #programs: Programs;
  #fetching: { readonly attemptId: string; readonly abort: AbortController } | undefined;
  #fetched = Promise.resolve();

  static async open(settings: AgentSettings, installed: Executable, log: Logger): Promise<Upgrader> {
    return new Upgrader(settings, installed, log, await openProgramsFile(settings.dataDir, log));
  }

  constructor(settings: AgentSettings, installed: Executable, log: Logger, file: VersionedFile<Programs>) {
    this.#settings = settings;
    this.#installed = installed;
    this.#log = log;
    this.#file = file;
    this.#folder = path.join(settings.dataDir, 'programs');
    this.#programs = file.initial ?? {};
  }

  facts(): Pick<ProgramFacts, 'keptVersions' | 'failure'> {
    const { current, previous, failure } = this.#programs;
    const others = current ? [previous, this.#installed] : [];
    return { keptVersions: others.flatMap((each) => each?.version ?? []), failure };
  }

  /** For the installed Roost: the version to run in its place, if any. */
  async loadChosen(): Promise<LoadedProgram | undefined> {
    const { current, installedVersion } = this.#programs;
    if (!current) return undefined;
    const { version } = this.#installed;
    if (version !== installedVersion && compareVersions(version, current.version) >= 0) {
      this.#log.info(`Roost ${version} has been installed, and takes the place of the pool's ${current.version}`);
    } else {
      try {
        const program = load(this.#entryOf(current));
        this.#log.info(`Running the pool's Roost ${current.version} in place of the installed ${version}`);
        return program;
      } catch (error) {
        const reason = messageOf(error).split('\n')[0];
        this.#log.warn({ reason }, `Cannot load Roost ${current.version}, so the installed ${version} runs`);
      }
    }
    await this.#whileHoldingLocks(() => this.#recordIfPossible({ current: undefined, previous: undefined }));
    return undefined;
  }

  /** A trial that nobody saw to its end has failed: it may be what took the host down. */
  async recover(): Promise<void> {
    const { trial } = this.#programs;
    if (!trial) return;
    await this.#whileHoldingLocks(() => {
      const reason = `the trial of Roost ${trial.version} was cut short, as by a power cut or a restart of the agent`;
      return this.#fail(trial.attemptId, reason);
    });
  }

  /** Gets the order's version onto the disk, while the agent goes on. */
  follow(order: UpgradeOrder | undefined, link: UpgradeLink, onReady: (candidate: Candidate) => void): void {
    if (order?.attemptId === this.#fetching?.attemptId) return;
    this.stopFetching();
    if (!order || order.attemptId === this.#programs.failure?.attemptId) return;
    const abort = new AbortController();
    this.#fetching = { attemptId: order.attemptId, abort };
    this.#fetched = this.#fetched
      .then(() => this.#find(order, link, abort.signal))
      .then((candidate) => (abort.signal.aborted ? undefined : onReady(candidate)))
      .catch(async (error: unknown) => {
        if (abort.signal.aborted) return;
        await this.#fail(order.attemptId, `it could not get Roost ${order.version}: ${messageOf(error)}`);
        link.sendFacts();
      });
  }

  stopFetching(): void {
    this.#fetching?.abort.abort();
    this.#fetching = undefined;
  }

  /** For when this agent has closed. Gives the candidate if it has passed, and is what runs from now on. */
  async try(candidate: Candidate, stopped: Promise<void>): Promise<LoadedProgram | undefined> {
    const { attemptId, version, entry, kept } = candidate;
    let unlock: (() => void) | undefined;
    try {
      unlock = lockDataDir(this.#folder);
      await this.#record({ trial: { attemptId, version, files: await readVersionedFiles(this.#settings.dataDir) } });
      this.#log.info(`Trying Roost ${version}; tasks keep running`);
      const fault = await runTrial(candidate, trialTimesOf(this.#settings), stopped);
      if (fault) return void (await this.#fail(attemptId, `Roost ${version} ${fault.clause}`, fault.output));
      const program = load(entry);
      const previous = kept && compareVersions(version, roostVersion) > 0 ? this.#programs.current : undefined;
      const installedVersion = this.#installed.version;
      await this.#record({ current: kept, previous, installedVersion, trial: undefined, failure: undefined });
      this.#log.info(`Roost ${version} has passed its trial, and takes over`);
      await this.#prune();
      return program;
    } catch (error) {
      return void (await this.#fail(attemptId, `it could not change to Roost ${version}: ${messageOf(error)}`));
    } finally {
      unlock?.();
    }
  }

  async #find(
    { attemptId, version, sha256 }: UpgradeOrder,
    link: UpgradeLink,
    signal: AbortSignal,
  ): Promise<Candidate> {
    if (!isGranted('upgrades', this.#settings.consents ?? [])) throw new Error(describeMissingConsent('upgrades'));
    const candidateOf = (kept: Kept): Candidate => ({ attemptId, version, kept, entry: this.#entryOf(kept) });
    if (sha256) {
      const { fetchProgram } = await import('./fetch-program.ts');
      await fetchProgram({ version, sha256 }, this.#folder, link, signal);
      return candidateOf({ version, sha256 });
    }
    if (version === this.#installed.version) return { attemptId, ...this.#installed };
    if (version === this.#programs.previous?.version) return candidateOf(this.#programs.previous);
    throw new Error('the node has not kept it');
  }

  async #fail(attemptId: string, reason: string, output = ''): Promise<void> {
    this.#log.error(`The upgrade failed, and Roost ${roostVersion} goes on: ${reason}`);
    const { trial } = this.#programs;
    if (trial) await putBackNewerFiles(this.#settings.dataDir, trial.files, this.#log);
    const failure = {
      attemptId,
      reason: reason.slice(0, maxUpgradeTextLength),
      output: output.slice(-maxUpgradeTextLength),
    };
    await this.#recordIfPossible({ trial: undefined, failure });
  }

  /** The change holds for this process even on a disk that takes no writes. */
  async #recordIfPossible(change: Programs): Promise<void> {
    await this.#record(change).catch((error: unknown) => this.#log.warn(messageOf(error)));
    this.#programs = { ...this.#programs, ...change };
    await this.#prune();
  }

  async #record(change: Programs): Promise<void> {
    await this.#file.write({ ...this.#programs, ...change });
    this.#programs = { ...this.#programs, ...change };
  }

  /** What cannot be removed now is tried again after the next attempt. */
  async #prune(): Promise<void> {
    const { current, previous } = this.#programs;
    const wanted = ['lock', current?.sha256, previous?.sha256, path.basename(path.dirname(this.#installed.entry))];
    const unwanted = (await readdir(this.#folder).catch(() => [])).filter((name) => !wanted.includes(name));
    await Promise.allSettled(unwanted.map((name) => rm(path.join(this.#folder, name), { recursive: true })));
  }

  /** Throws if another agent runs here. One that judges a trial has lent the data directory's lock, and holds this one. */
  async #whileHoldingLocks(work: () => Promise<void>): Promise<void> {
    const unlock = lockDataDir(this.#folder);
    try {
      if (this.#programs.trial) await killLeftoverTrial(this.#programs.trial.attemptId);
      const unlockData = lockDataDir(this.#settings.dataDir);
      await work().finally(unlockData);
    } finally {
      unlock();
    }
  }

  #entryOf({ sha256 }: Kept): string {
    return path.join(this.#folder, sha256, programEntry);
  }
}

function load(entry: string): LoadedProgram {
  const program: Partial<LoadedProgram> = createRequire(entry)(entry);
  if (!program.run) throw new Error(`${entry} is not Roost's executable`);
  return { run: program.run };
}
