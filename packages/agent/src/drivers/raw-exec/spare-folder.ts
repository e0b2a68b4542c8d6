import { lstat, mkdir, rm } from 'node:fs/promises';
import { sha256Of } from '@roost/shared/sha256';
import { unlessMissing } from '../missing-file.ts';

/** A folder in memory that holds a task's run file and pipes while the task's own folder takes no writes. */
export function spareFolderOf(taskFolder: string): string {
  return `/dev/shm/roost-${sha256Of(taskFolder).slice(0, 32)}`;
}

/** Anyone can make a folder of that name, and a run file says which processes to signal. */
export async function hasSpareFolder(taskFolder: string): Promise<boolean> {
  const found = await unlessMissing(lstat(spareFolderOf(taskFolder))).catch(() => undefined);
  return found?.isDirectory() === true && found.uid === process.getuid?.() && (found.mode & 0o077) === 0;
}

export async function makeSpareFolder(taskFolder: string): Promise<string> {
  if (!(await hasSpareFolder(taskFolder))) await mkdir(spareFolderOf(taskFolder), { mode: 0o700 });
  return spareFolderOf(taskFolder);
}

export async function removeSpareFolder(taskFolder: string): Promise<void> {
  if (await hasSpareFolder(taskFolder)) await rm(spareFolderOf(taskFolder), { recursive: true, force: true });
}
