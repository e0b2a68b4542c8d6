import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { systemCodeOf } from '@roost/shared/errors';

/** The files around a project. Paths are absolute, links are followed, and a refusal is thrown as Node throws it. */
export interface Disk {
  /** Absent when nothing is there. */
  stat(path: string): DiskEntry | undefined;
  read(path: string): Uint8Array;
  list(path: string): readonly string[];
  realPath(path: string): string;
}

export interface DiskEntry {
  readonly kind: 'file' | 'folder' | 'other';
  readonly sizeBytes: number;
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
}

export const localDisk: Disk = {
  stat(path): DiskEntry | undefined {
    try {
      const stats = statSync(path);
      const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other';
      return { kind, sizeBytes: stats.size, mode: stats.mode & 0o777, uid: stats.uid, gid: stats.gid };
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes(systemCodeOf(error) ?? '')) return undefined;
      throw error;
    }
  },
  read: (path) => readFileSync(path),
  list: (path) => readdirSync(path).sort(),
  realPath: (path) => realpathSync(path),
};
