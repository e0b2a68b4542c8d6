import { constants } from 'node:fs';
import { lstat, open } from 'node:fs/promises';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import type { CarriedFile } from '@roost/shared/task-files';
import type { Launch } from '../drivers/driver.ts';
import { type FileTraits, writeConfined } from './confined-files.ts';
import { withConfined } from './confined-path.ts';
import { allocationFolderOf, hostPathOf } from './task-paths.ts';

type Folders = Launch['folders'];

/** Writes the files and folders that travel with a job. Safe to repeat until the task has started. */
export async function writeCarriedFiles(folders: Folders, files: readonly CarriedFile[]): Promise<void> {
  const root = allocationFolderOf(folders);
  for (const file of files) {
    const target = placeOf(folders, file.path);
    const traits = await traitsOnHost(folders, file);
    if (file.contentBase64 === undefined) await writeFolder(root, target, traits);
    else await writeConfined(root, target, Buffer.from(file.contentBase64, 'base64'), traits);
  }
}

/** The folders at the top are Roost's own, and their modes are what keeps the host's other users out. */
export function placeOf(folders: Folders, written: string): string {
  const target = hostPathOf(folders, written);
  if (path.relative(allocationFolderOf(folders), target).includes(path.sep)) return target;
  throw new RoostError('invalid', `"${written}" must name something inside a task's folder or ../alloc`);
}

/** With no owner named, a file belongs to whoever the task's folder does. None is ever setuid or setgid. */
export async function traitsOnHost(folders: Folders, { mode, uid, gid }: FileTraits): Promise<FileTraits> {
  const plain = mode & 0o1777;
  if (process.getuid?.() === 0) return { mode: plain, uid: uid ?? (await lstat(folders.task)).uid, gid };
  // Only root can give a file away, so everybody gets the rights of the owner or group that was asked for.
  const ofOwner = uid === undefined || uid === process.getuid?.() ? 0 : (plain >> 6) & 0o7;
  const ofGroup = gid === undefined ? 0 : (plain >> 3) & 0o7;
  return { mode: plain | ((ofOwner | ofGroup) * 0o11) };
}

function writeFolder(root: string, target: string, { mode, uid = -1, gid = -1 }: FileTraits): Promise<void> {
  return withConfined(root, `${target}/.`, { makesFolders: true }, async (name) => {
    const folder = await open(name, constants.O_RDONLY | constants.O_DIRECTORY);
    try {
      await folder.chown(uid, gid);
      // The agent has yet to fill it, and one day to delete it.
      await folder.chmod(mode | 0o700);
    } finally {
      await folder.close();
    }
  });
}
