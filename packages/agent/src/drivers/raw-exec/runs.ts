import { realpath } from 'node:fs/promises';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { diskFaultOf } from '@roost/shared/disk-fault';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { findLiveRuns } from './live-runs.ts';
import { isAlive, parseStat } from './processes.ts';
import { beginRun, type Run, type RunHeader, readRun, rewriteRun } from './run-file.ts';
import { hasSpareFolder, makeSpareFolder, removeSpareFolder, spareFolderOf } from './spare-folder.ts';

/** Each task's latest run, whatever happens to the disk. A run that is taken for lost would be started twice. */
export class Runs {
  readonly #log: Logger;
  /** By task folder. It outranks the file for as long as the task's process lives. */
  readonly #live = new Map<string, Run>();

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Finds what runs, and mends each run file that says otherwise. */
  async recover(stateDir: string, bootId: string): Promise<void> {
    for (const { key, header, mainStat } of findLiveRuns(await realpath(stateDir), bootId)) {
      const folder = path.join(stateDir, key);
      const run = { ...header, main: parseStat(mainStat), exitCode: undefined, changedAtMs: header.startedAtMs };
      const stored = await readStored(folder);
      if (!run.main || !isAlive(run.main)) continue;
      this.#live.set(folder, run);
      if (isDeepStrictEqual({ ...stored, changedAtMs: run.changedAtMs }, run)) continue;
      this.#log.warn({ folder }, "A task's run file is damaged or missing; adopting its process");
      const home = (await hasSpareFolder(folder)) ? spareFolderOf(folder) : folder;
      await rewriteRun(home, header, mainStat).catch((error) => this.#log.warn({ folder }, messageOf(error)));
    }
  }

  async read(folder: string): Promise<Run | undefined> {
    const live = this.#live.get(folder);
    if (live?.main && isAlive(live.main)) return live;
    const stored = await readStored(folder);
    const run = live && (!stored || stored.startedAtMs < live.startedAtMs) ? live : stored;
    if (stored?.main && stored === run) this.#live.set(folder, stored);
    return run;
  }

  /** Gives the folder that it put the run file in. */
  async begin(folder: string, header: RunHeader): Promise<string> {
    try {
      await beginRun(folder, header);
    } catch (error) {
      if (!diskFaultOf(error)) throw error;
      const spare = await makeSpareFolder(folder).catch(() => Promise.reject(error));
      await beginRun(spare, header);
      return spare;
    }
    await removeSpareFolder(folder);
    return folder;
  }

  forget(folder: string): Promise<void> {
    this.#live.delete(folder);
    return removeSpareFolder(folder);
  }
}

async function readStored(folder: string): Promise<Run | undefined> {
  const onDisk = await readRun(folder);
  const spare = (await hasSpareFolder(folder)) ? await readRun(spareFolderOf(folder)) : undefined;
  return spare && spare.startedAtMs > (onDisk?.startedAtMs ?? 0) ? spare : onDisk;
}
