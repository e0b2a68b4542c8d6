import { execFile } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { chmod, lstat, mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { uuid } from '@roost/shared/data';
import { syncFolder } from '@roost/shared/durable-file';
import { sha256Of } from '@roost/shared/sha256';
import * as v from 'valibot';
import type { Launch } from '../drivers/driver.ts';
import { type BindSource, makeBindSources } from './bind-sources.ts';

export interface Folders {
  locate(allocationId: string, task: string): Launch['folders'];
  /** Leaves an allocation's folders alone once they exist. */
  make(allocationId: string, tasks: readonly FolderUser[]): Promise<void>;
  /** Makes those that are missing and inside the allocation's folder, open to all. */
  makeBindSources(folders: Launch['folders'], binds: readonly BindSource[]): Promise<void>;
  /** Moves an allocation's `alloc/data` and `local` folders aside, for the next in its seat. Safe to repeat. */
  parkDisk(allocationId: string, seat: string, tasks: readonly string[]): Promise<void>;
  /** Moves what is parked for the seat into an allocation none of whose tasks runs. Safe to repeat. */
  claimDisk(allocationId: string, seat: string, tasks: readonly string[]): Promise<void>;
  /** Marks a seat's parked disk as nobody's, and deletes the oldest such disks beyond those that are kept. */
  abandonDisk(seat: string, takenSeats: readonly string[]): Promise<void>;
  remove(allocationId: string): Promise<void>;
  /** The allocations that have folders. */
  list(): Promise<readonly string[]>;
}

export interface FolderUser {
  readonly task: string;
  /** The host's user that a raw_exec task runs as, if not the agent's. */
  readonly hostUser: string | undefined;
  readonly payload?: Payload;
}

export interface Payload {
  /** Relative to the task's local folder, and inside it. */
  readonly file: string;
  readonly base64: string;
}

const draftSuffix = '.new';
/** So that a job that is purged and soon run again still finds its data. */
export const keptAbandonedDisks = 10;
/** No task's folder has a name that begins with a dot. */
const abandonedMark = '.abandoned';

/**
 * The inner folders are open to all, since an image may run as any user and sees them through a mount. The folders
 * above them are closed, which keeps the host's other users out.
 */
export function diskFolders(root: string): Folders {
  return {
    locate: (allocationId, task) => layout(path.join(root, allocationId), task),
    async make(allocationId, tasks): Promise<void> {
      const folder = path.join(root, allocationId);
      if (existsSync(folder)) return;
      await mkdir(root, { recursive: true });
      await chmod(root, 0o711);
      // Built aside and moved into place: we never change the mode of a path where a task could have put a link.
      await erase(folder + draftSuffix);
      await build(folder + draftSuffix, tasks);
      await rename(folder + draftSuffix, folder);
    },
    makeBindSources,
    async parkDisk(allocationId, seat, tasks): Promise<void> {
      await erase(path.join(lotOf(root, seat), abandonedMark));
      for (const { inUse, parked } of stickyParts(root, allocationId, seat, tasks)) await moveFolder(inUse, parked);
    },
    async claimDisk(allocationId, seat, tasks): Promise<void> {
      await erase(path.join(lotOf(root, seat), abandonedMark));
      for (const { inUse, parked } of stickyParts(root, allocationId, seat, tasks)) {
        // The artifacts and templates that it was prepared with replace those of its predecessor.
        await overlay(inUse, parked);
        await moveFolder(parked, inUse);
      }
    },
    async abandonDisk(seat, takenSeats): Promise<void> {
      if (takenSeats.includes(seat) || !existsSync(lotOf(root, seat))) return;
      await writeFile(path.join(lotOf(root, seat), abandonedMark), '');
      const taken = takenSeats.map((each) => lotOf(root, each));
      const abandoned = (await readdir(path.join(root, 'sticky')))
        .map((name) => path.join(root, 'sticky', name))
        .filter((lot) => !taken.includes(lot))
        .flatMap((lot) => {
          const mark = statSync(path.join(lot, abandonedMark), { throwIfNoEntry: false });
          return mark ? [{ lot, sinceMs: mark.mtimeMs }] : [];
        });
      for (const { lot } of abandoned.sort((a, b) => b.sinceMs - a.sinceMs).slice(keptAbandonedDisks)) await erase(lot);
    },
    async remove(allocationId): Promise<void> {
      await erase(path.join(root, allocationId + draftSuffix));
      await erase(path.join(root, allocationId));
    },
    async list(): Promise<string[]> {
      const names = existsSync(root) ? await readdir(root) : [];
      return names.map((name) => path.basename(name, draftSuffix)).filter((name) => v.is(uuid, name));
    },
  };
}

function layout(allocationFolder: string, taskName: string): Launch['folders'] {
  const task = path.join(allocationFolder, folderNameOf(taskName));
  const alloc = path.join(allocationFolder, 'alloc');
  return { task, alloc, local: path.join(task, 'local'), secrets: path.join(task, 'secrets') };
}

/** Docker follows a bind's path at each start, so a container that is already created sees what is moved there. */
function stickyParts(
  root: string,
  allocationId: string,
  seat: string,
  tasks: readonly string[],
): { readonly inUse: string; readonly parked: string }[] {
  const lot = lotOf(root, seat);
  const parts = [path.join('alloc', 'data'), ...tasks.map((task) => layout('', task).local)];
  return parts.map((part) => ({ inUse: path.join(root, allocationId, part), parked: path.join(lot, part) }));
}

function lotOf(root: string, seat: string): string {
  return path.join(root, 'sticky', folderNameOf(seat));
}

/** Does nothing once the source is gone, or if a task has put a link in its place. */
async function moveFolder(source: string, target: string): Promise<void> {
  if (!(await isFolder(source))) return;
  await mkdir(path.dirname(target), { recursive: true, mode: 0o700 });
  await erase(target);
  await rename(source, target);
  await syncFolder(path.dirname(target));
}

/** Moves the entries of one folder into another. No task runs in either, so a link that is seen here stays one. */
async function overlay(source: string, target: string): Promise<void> {
  if (!(await isFolder(source)) || !(await isFolder(target))) return;
  for (const name of await readdir(source)) {
    const [from, to] = [path.join(source, name), path.join(target, name)];
    const isMerged = (await isFolder(from)) && (await isFolder(to));
    if (isMerged) await overlay(from, to);
    else await erase(to).then(() => rename(from, to));
  }
}

async function isFolder(place: string): Promise<boolean> {
  return existsSync(place) && (await lstat(place)).isDirectory();
}

/** An ordinary name is kept, so that `../other-task/local` works. Any other gets a safe one that is its alone. */
function folderNameOf(task: string): string {
  if (/^\w[\w.-]{0,127}$/.test(task) && task !== 'alloc') return task;
  const digest = sha256Of(task).slice(0, 12);
  return `${task.replace(/\W/g, '_').slice(0, 64)}~${digest}`;
}

async function build(folder: string, tasks: readonly FolderUser[]): Promise<void> {
  await makeFolder(folder, 0o700);
  for (const name of ['', 'data', 'logs', 'tmp']) await makeFolder(path.join(folder, 'alloc', name), 0o777);
  for (const { task: name, hostUser, payload } of tasks) {
    const { task, local, secrets } = layout(folder, name);
    await makeFolder(task, 0o700);
    for (const inner of [local, secrets, path.join(task, 'tmp')]) await makeFolder(inner, 0o777);
    if (payload) await writePayload(local, payload);
    if (hostUser) await giveTo(hostUser, task);
  }
  const [user, secondUser] = new Set(tasks.flatMap(({ hostUser }) => hostUser || []));
  // A folder has one owner, so two users can both reach alloc/ only if anyone may pass through.
  if (secondUser) await chmod(folder, 0o711);
  else if (user) await giveTo(user, folder);
}

async function writePayload(local: string, { file, base64 }: Payload): Promise<void> {
  const names = file.split('/');
  for (let depth = 1; depth < names.length; depth++)
    await makeFolder(path.join(local, ...names.slice(0, depth)), 0o777);
  await writeFile(path.join(local, file), base64, { encoding: 'base64', flush: true });
  await chmod(path.join(local, file), 0o666);
}

async function makeFolder(folder: string, mode: number): Promise<void> {
  await mkdir(folder, { recursive: true, mode });
  // mkdir's mode is cut by the umask.
  await chmod(folder, mode);
}

async function giveTo(user: string, folder: string): Promise<void> {
  try {
    await promisify(execFile)('chown', ['--', user, folder], { timeout: 10_000 });
  } catch (error) {
    const needs = 'that user must exist on the host, and the agent must run as root';
    throw new Error(`cannot give its folder to the user "${user}": ${needs}`, { cause: error });
  }
}

function erase(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true });
}
