import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import type { Launch } from '../drivers/driver.ts';

/** The root that confines a task's files. */
export function allocationFolderOf(folders: Launch['folders']): string {
  return path.dirname(folders.alloc);
}

/**
 * The host's path for one that a job gives, after interpolation: "local/a", "/local/a", "/alloc/a", "../alloc/a" or a
 * raw_exec task's own host path. As in Nomad, any other absolute path starts at the task's folder.
 */
export function hostPathOf(folders: Launch['folders'], written: string): string {
  const root = allocationFolderOf(folders);
  if (path.isAbsolute(written) && isInside(root, written)) return path.resolve(written);
  const resolved = path.resolve(/^\/alloc(\/|$)/.test(written) ? root : folders.task, `./${written}`);
  if (!isInside(root, resolved)) throw escapeError(written);
  return resolved;
}

export function isInside(root: string, target: string): boolean {
  return path.relative(root, target).split(path.sep)[0] !== '..';
}

export function escapeError(shown: string): RoostError {
  return new RoostError('forbidden', `"${shown}" leads outside the allocation's folder`);
}
