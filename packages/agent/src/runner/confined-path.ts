import { constants, existsSync } from 'node:fs';
import { type FileHandle, mkdir, open, readlink } from 'node:fs/promises';
import path from 'node:path';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import { escapeError, isInside } from './task-paths.ts';

export interface Reach {
  /** Makes the folders that are missing on the way. */
  readonly makesFolders?: boolean;
  /** Follows a link in the last place too, if it stays inside. */
  readonly followsLastLink?: boolean;
}

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = constants;
const mostLinks = 40;
const mostDepth = 128;

/**
 * Calls `use` with a name for `target`, which is relative to `root` or an absolute path under it. Links on the way are
 * followed only while they stay inside. Each folder is held open, so a task that swaps one for a link changes nothing.
 * The name is good until `use` ends, and `use` must not follow a link at it: lstat, rename, or open with O_NOFOLLOW.
 * Rejects with a `forbidden` RoostError for an escape, and with the system's error, such as ENOENT, for the rest.
 */
export async function withConfined<T>(
  root: string,
  target: string,
  reach: Reach,
  use: (name: string) => Promise<T>,
): Promise<T> {
  const top = await holdFolder(root, O_RDONLY | O_DIRECTORY);
  const held: HeldFolder[] = [];
  const release = (count: number): Promise<unknown> =>
    Promise.all(held.splice(held.length - count).map(({ handle }) => handle.close()));
  const shown = path.isAbsolute(target) && isInside(root, target) ? path.relative(root, target) : target;
  try {
    const left = namesIn(root, target, shown);
    for (let links = 0; ; ) {
      const here = (held.at(-1) ?? top).name;
      const next = left.shift();
      if (next === undefined) return await use(`${here}/.`);
      if (next === '..') {
        if (held.length === 0) throw escapeError(shown);
        await release(1);
        continue;
      }
      const name = `${here}/${next}`;
      const isLast = left.length === 0;
      const link = isLast && !reach.followsLastLink ? undefined : await linkAt(name);
      if (link !== undefined) {
        if (++links > mostLinks) throw new RoostError('invalid', `"${shown}" leads through too many links`);
        left.unshift(...namesIn(root, link, shown));
        if (path.isAbsolute(link)) await release(held.length);
      } else if (isLast) {
        return await use(name);
      } else {
        if (held.length >= mostDepth) throw new RoostError('too-large', `"${shown}" is over ${mostDepth} folders deep`);
        held.push(await enter(name, reach));
      }
    }
  } catch (error) {
    if (error instanceof Error) error.message = error.message.replace(/ '\/proc\/self\/fd\/.*$/s, () => ` "${shown}"`);
    throw error;
  } finally {
    await Promise.all([release(held.length), top.handle.close()]);
  }
}

interface HeldFolder {
  readonly handle: FileHandle;
  /** Names the open folder itself, wherever it is moved. Only Linux can, and elsewhere it is the plain path. */
  readonly name: string;
}

async function holdFolder(name: string, flags: number): Promise<HeldFolder> {
  const handle = await open(name, flags);
  const pinned = `/proc/self/fd/${handle.fd}`;
  return { handle, name: existsSync(pinned) ? pinned : name };
}

async function enter(name: string, { makesFolders }: Reach): Promise<HeldFolder> {
  const isNew = makesFolders && (await mkdir(name).then(() => true, unless('EEXIST')));
  const folder = await holdFolder(name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  // Open to all, like the task's own folders, since an image may run as any user.
  if (isNew) await folder.handle.chmod(0o777);
  return folder;
}

function linkAt(name: string): Promise<string | undefined> {
  return readlink(name).catch(unless('EINVAL', 'ENOENT'));
}

/** A last "." is kept, so that the name before it is entered as a folder. */
function namesIn(root: string, target: string, shown: string): string[] {
  if (target.includes('\0')) throw new RoostError('invalid', 'A path cannot hold a NUL byte');
  if (path.isAbsolute(target) && !isInside(root, target)) throw escapeError(shown);
  const names = (path.isAbsolute(target) ? path.relative(root, target) : target).split('/');
  return [...names.filter((name) => name !== '' && name !== '.'), ...(target.endsWith('/.') ? ['.'] : [])];
}

export function unless(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes(systemCodeOf(error) ?? '')) throw error;
    return undefined;
  };
}
