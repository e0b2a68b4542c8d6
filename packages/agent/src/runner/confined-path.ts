import { randomBytes } from 'node:crypto';
import { constants, existsSync, type Stats } from 'node:fs';
import { type FileHandle, lstat, mkdir, open, readdir, readlink, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { diskFaultOf } from '@roost/shared/disk-fault';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Launch } from '../drivers/driver.ts';

export interface Reach {
  /** Makes the folders that are missing on the way. */
  readonly makesFolders?: boolean;
  /** Follows a link in the last place too, if it stays inside. */
  readonly followsLastLink?: boolean;
}

export interface FileTraits {
  readonly mode: number;
  readonly uid?: number;
  readonly gid?: number;
}

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;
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

/** Opens a regular file to read. A pipe or a device that a task has planted is refused. */
export function openConfined(root: string, target: string): Promise<FileHandle> {
  return withConfined(root, target, { followsLastLink: true }, async (name) => {
    const refusal = new RoostError('invalid', `"${path.relative(root, path.resolve(root, target))}" is not a file`);
    if (!(await lstat(name)).isFile()) throw refusal;
    const handle = await open(name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if ((await handle.stat()).isFile()) return handle;
    await handle.close();
    throw refusal;
  });
}

export async function readConfined(root: string, target: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = await (await openConfined(root, target)).createReadStream({ end: maxBytes }).toArray();
  const content = Buffer.concat(chunks);
  if (content.length <= maxBytes) return content;
  throw new RoostError('too-large', `"${path.basename(target)}" is larger than ${maxBytes} bytes`);
}

export function statConfined(root: string, target: string): Promise<Stats> {
  return withConfined(root, target, { followsLastLink: true }, (name) => lstat(name));
}

/** A folder's entries, with links as links. */
export function listConfined(root: string, target: string): Promise<{ name: string; stats: Stats }[]> {
  return withConfined(root, `${target || '.'}/.`, {}, async (folder) => {
    const entries = (await readdir(folder)).sort().map(async (name) => {
      const stats = await lstat(`${folder}/${name}`).catch(unless('ENOENT'));
      return stats ? [{ name, stats }] : [];
    });
    return (await Promise.all(entries)).flat();
  });
}

/** Replaces a file atomically, making its folders. A link in its place is replaced, not followed. */
export function writeConfined(
  root: string,
  target: string,
  content: string | Uint8Array,
  { mode, uid = -1, gid = -1 }: FileTraits,
): Promise<void> {
  return withConfined(root, target, { makesFolders: true }, async (name) => {
    const draft = `${name.slice(0, name.lastIndexOf('/'))}/.roost-${randomBytes(6).toString('hex')}`;
    const handle = await open(draft, 'wx', 0o600);
    try {
      await handle.writeFile(content);
      if (uid !== -1 || gid !== -1) await handle.chown(uid, gid);
      await handle.chmod(mode);
      await handle.sync();
      await rename(draft, name);
    } finally {
      await handle.close();
      await rm(draft, { force: true });
    }
  }).catch(async (error) => {
    // A task whose file is right already can start again on a full disk.
    const wanted = Buffer.from(content);
    const found = diskFaultOf(error) && (await readConfined(root, target, wanted.length).catch(() => undefined));
    if (!found?.equals(wanted)) throw error;
  });
}

/** Makes a folder and those on the way to it, open to all. One that exists stays as it is. */
export function makeConfinedFolder(root: string, target: string): Promise<void> {
  return withConfined(root, `${target}/.`, { makesFolders: true }, async () => {});
}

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

function escapeError(shown: string): RoostError {
  return new RoostError('forbidden', `"${shown}" leads outside the allocation's folder`);
}

function unless(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes(systemCodeOf(error) ?? '')) throw error;
    return undefined;
  };
}
