import { existsSync } from 'node:fs';
import { chmod, mkdir, readdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { syncFolder } from '@roost/shared/durable-file';
import { RoostError } from '@roost/shared/errors';
import { packFolder, unpackInto } from '@roost/shared/host-tar';
import { lastingFolderPath, lastingFoldersRoot } from './folders.ts';
import { alreadyThere, notThere, type VolumeStore } from './store.ts';

export function lastingFolders(dataDir: string): VolumeStore {
  const root = lastingFoldersRoot(dataDir);
  const existing = (name: string): string => {
    const folder = lastingFolderPath(dataDir, name);
    if (!existsSync(folder)) throw notThere(name);
    return folder;
  };
  return {
    export: (name, signal) => packFolder(existing(name), signal),
    async import(name, archive, top, signal): Promise<void> {
      const folder = lastingFolderPath(dataDir, name);
      if (existsSync(folder) && (await readdir(folder)).length > 0) throw alreadyThere(name);
      const draft = path.join(root, `.${name}.new`);
      await rm(draft, { recursive: true, force: true });
      await mkdir(root, { recursive: true, mode: 0o700 });
      await mkdir(draft);
      // An image may run as any user.
      if (!top) await chmod(draft, 0o777);
      try {
        await unpackInto(draft, archive, signal);
        await rename(draft, folder);
        await syncFolder(root);
      } finally {
        await rm(draft, { recursive: true, force: true });
      }
    },
    async delete(name): Promise<void> {
      const trash = path.join(root, `.${name}.old`);
      await rm(trash, { recursive: true, force: true });
      await rename(existing(name), trash);
      await rm(trash, { recursive: true }).catch((cause) => {
        throw new RoostError('forbidden', `Some files could not be deleted, and are left in ${trash}.`, { cause });
      });
    },
  };
}
