import { randomBytes } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import { type FileHandle, lstat, open, readdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { diskFaultOf } from '@roost/shared/disk-fault';
import { RoostError } from '@roost/shared/errors';
import { unless, withConfined } from './confined-path.ts';

export interface FileTraits {
  readonly mode: number;
  readonly uid?: number;
  readonly gid?: number;
}

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;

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
