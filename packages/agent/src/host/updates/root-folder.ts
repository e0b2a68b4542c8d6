import * as fs from 'node:fs/promises';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { syncFolder, writeDurably } from '@roost/shared/durable-file';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import { sha256Of } from '@roost/shared/sha256';
import { unlessMissing } from '../../drivers/missing-file.ts';
import type { Entry } from './journal.ts';

const maxFileMiB = 64;
/** One name, so that a repeat clears away what a crash left. Hidden, so that nothing reading a conf.d takes it. */
const temporaryName = '.roost-update.tmp';

/** The host's files under a root folder, and copies of the contents that the journal names. */
export class RootFolder {
  /** With no symlink in it. */
  readonly root: string;
  readonly #contents: string;

  constructor(root: string, contentsFolder: string) {
    this.root = root;
    this.#contents = contentsFolder;
  }

  /** The one name that a path has once symlinks to folders are followed. A symlink at its end is not followed. */
  async resolve(hostPath: string): Promise<string> {
    const parts = hostPath.split('/').filter((part) => part !== '' && part !== '.');
    const name = parts.pop();
    if (!hostPath.startsWith('/') || hostPath.includes('\0') || !name || [...parts, name].includes('..')) {
      throw new RoostError('invalid', `${JSON.stringify(hostPath)} is not a file's path inside the root folder.`, {
        hint: 'Start it with "/", and leave out "..".',
      });
    }
    let folder = this.root;
    for (const part of parts) {
      const next = path.join(folder, part);
      const isLink = (await unlessMissing(fs.lstat(next)))?.isSymbolicLink();
      const real = isLink ? await unlessMissing(fs.realpath(next)) : next;
      if (real === undefined || path.relative(this.root, real).split('/')[0] === '..') {
        const where = real === undefined ? 'nowhere' : `out of the root folder ${this.root}`;
        throw new RoostError('invalid', `${hostPath} is behind the symlink ${next}, which leads ${where}.`, {
          hint: 'Remove the symlink, or name a path that does not pass through it.',
        });
      }
      folder = real;
    }
    return path.join('/', path.relative(this.root, folder), name);
  }

  /** What is at a path now, with a copy kept so that `put` can bring it back. */
  async backUp(hostPath: string): Promise<Entry> {
    return this.#look(await this.#fileOf(hostPath), (content) => this.keep(content));
  }

  /** Returns the name of the copy. */
  async keep(content: Buffer): Promise<string> {
    const sha256 = sha256Of(content);
    const copy = path.join(this.#contents, sha256);
    if (!(await unlessMissing(fs.stat(copy)))) await writeDurably(copy, [content]);
    return sha256;
  }

  async keepOnly(entries: readonly Entry[]): Promise<void> {
    const needed = new Set(entries.map((entry) => entry.kind === 'file' && entry.sha256));
    for (const name of await fs.readdir(this.#contents)) {
      if (!needed.has(name)) await fs.rm(path.join(this.#contents, name));
    }
  }

  /** Atomic and durable. It writes nothing if the entry is there already, so a read-only disk can be "restored". */
  async put(hostPath: string, entry: Entry): Promise<void> {
    const file = await this.#fileOf(hostPath);
    const folder = path.dirname(file);
    const temporary = path.join(folder, temporaryName);
    await removeFile(temporary);
    if (entry.kind === 'absent') {
      await removeFile(file);
      return this.#removeEmptyFolders(folder, entry.missingFolders);
    }
    if (!isDeepStrictEqual(await this.#look(file, sha256Of), entry)) {
      await makeFolder(folder);
      if (entry.kind === 'link') await fs.symlink(entry.target, temporary);
      else await this.#write(temporary, entry);
      await fs.rename(temporary, file);
    }
    await syncFolder(folder);
  }

  async #fileOf(hostPath: string): Promise<string> {
    return path.join(this.root, await this.resolve(hostPath));
  }

  async #look(file: string, nameOf: (content: Buffer) => string | Promise<string>): Promise<Entry> {
    const stats = await unlessMissing(fs.lstat(file));
    if (!stats) return { kind: 'absent', missingFolders: (await missingFolders(path.dirname(file))).length };
    if (stats.isSymbolicLink()) return { kind: 'link', target: await fs.readlink(file) };
    if (!stats.isFile() || stats.size > maxFileMiB * 2 ** 20) {
      const what = stats.isFile() ? `is larger than ${maxFileMiB} MiB` : 'is a folder or a special file';
      throw new RoostError('invalid', `${file} ${what}, so it cannot be backed up and replaced.`, {
        hint: 'Move it away, or name another path.',
      });
    }
    const sha256 = await nameOf(await fs.readFile(file));
    return { kind: 'file', sha256, mode: stats.mode & 0o7777, uid: stats.uid, gid: stats.gid };
  }

  async #write(file: string, { sha256, mode, uid, gid }: Extract<Entry, { kind: 'file' }>): Promise<void> {
    const handle = await fs.open(file, 'wx', 0o600);
    try {
      await handle.writeFile(await fs.readFile(path.join(this.#contents, sha256)));
      // In this order, since a change of owner clears the setuid bit.
      await handle.chown(uid, gid);
      await handle.chmod(mode);
      await handle.sync();
    } finally {
      await handle.close();
    }
  }

  async #removeEmptyFolders(folder: string, count: number): Promise<void> {
    if (count > 0 && folder !== this.root) {
      try {
        await unlessMissing(fs.rmdir(folder));
        return await this.#removeEmptyFolders(path.dirname(folder), count - 1);
      } catch (error) {
        if (systemCodeOf(error) !== 'ENOTEMPTY' && systemCodeOf(error) !== 'EBUSY') throw error;
      }
    }
    await unlessMissing(syncFolder(folder));
  }
}

async function removeFile(file: string): Promise<void> {
  const stats = await unlessMissing(fs.lstat(file));
  if (stats && !stats.isDirectory()) await fs.unlink(file);
}

/** The outermost first. */
async function missingFolders(folder: string): Promise<string[]> {
  if ((await unlessMissing(fs.lstat(folder)))?.isDirectory()) return [];
  return [...(await missingFolders(path.dirname(folder))), folder];
}

async function makeFolder(folder: string): Promise<void> {
  for (const missing of await missingFolders(folder)) {
    await fs.mkdir(missing);
    // Whatever the agent's umask, a service must be able to reach its files.
    await fs.chmod(missing, 0o755);
    await syncFolder(path.dirname(missing));
  }
}
