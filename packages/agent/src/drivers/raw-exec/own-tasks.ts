import { readdir, readlink, realpath } from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from '../missing-file.ts';
import { isAlive, signalGroup } from './processes.ts';
import { readRun } from './run-file.ts';

/**
 * Kills the tasks that were started from this very folder. A copy of the folder names the original's processes too, and
 * only a supervisor's working directory tells the two apart.
 */
export async function killOwnTasks(stateDir: string): Promise<void> {
  for (const name of (await unlessMissing(readdir(stateDir))) ?? []) {
    const folder = await realpath(path.join(stateDir, name));
    const run = await readRun(folder);
    if (!run || !isAlive(run.supervisor)) continue;
    if ((await readlink(`/proc/${run.supervisor.pid}/cwd`).catch(() => '')) !== folder) continue;
    signalGroup(run.main ?? run.supervisor, 'SIGKILL');
  }
}
