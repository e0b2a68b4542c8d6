import { rmdir, unlink } from 'node:fs/promises';
import path from 'node:path';
import { systemCodeOf } from '@roost/shared/errors';
import { readDestination, writeDestination } from '../templates/destination.ts';
import { relativeBindsOf } from './bind-sources.ts';
import { placeOf, traitsOnHost } from './carried-files.ts';
import { makeConfinedFolder } from './confined-files.ts';
import { withConfined } from './confined-path.ts';
import type { TaskPlan } from './plan.ts';
import { allocationFolderOf, hostPathOf } from './task-paths.ts';
import type { ItemFile, VariableFilesPlan } from './variable-files-plan.ts';

/**
 * Makes a task's folders hold its variables' items, and writes only what differs. `before` names the files of earlier
 * calls, so that one whose key has gone goes too and the task's own stay. Resolves with the next call's `before`.
 */
export async function syncVariableFiles(
  { folders, config }: Pick<TaskPlan['launch'], 'folders' | 'config'>,
  { folders: places, files, lack }: VariableFilesPlan,
  before: readonly string[],
): Promise<string[]> {
  const root = allocationFolderOf(folders);
  for (const place of places) await makeConfinedFolder(root, hostPathOf(folders, place));
  const mounted = new Set(relativeBindsOf(config).map(({ source }) => path.resolve(folders.task, source)));
  const gone = before.filter((name) => !files.some((file) => file.path === name));
  // While a variable is missing, the task keeps what it last had of it.
  const dropped = lack ? [] : gone.map((name): ItemFile => ({ path: name, content: undefined, mode: 0o644 }));
  const kept = lack ? gone : [];
  for (const file of [...dropped, ...files]) {
    const target = placeOf(folders, file.path);
    const isMounted = mounted.has(target);
    // A file that is mounted alone is emptied instead: the container would never see one that took its place.
    if (!file.content && !isMounted) {
      if (before.includes(file.path)) await withConfined(root, target, {}, unlink).catch(unlessAbsent);
      continue;
    }
    kept.push(file.path);
    const bytes = Buffer.from(file.content?.text ?? '', file.content?.encoding);
    if ((await readDestination(root, target))?.equals(bytes)) continue;
    // A mount of a key that did not exist yet has left an empty folder.
    if (isMounted) await withConfined(root, target, {}, rmdir).catch(unlessAbsent);
    await writeDestination(root, target, bytes, await traitsOnHost(folders, file), isMounted);
  }
  return kept;
}

function unlessAbsent(error: unknown): void {
  if (!['ENOENT', 'ENOTDIR'].includes(systemCodeOf(error) ?? '')) throw error;
}
