import path from 'node:path';
import { systemCodeOf } from '@roost/shared/errors';
import { quote } from '../quote.ts';
import type { Disk, DiskEntry } from './disk.ts';
import { limits } from './limits.ts';

/** What lies at a bind mount's source on this machine. */
export interface Contents {
  readonly kind: 'missing' | DiskEntry['kind'];
  /** The source itself first, by the path ''. Only some, if there is an obstacle. */
  readonly entries: readonly (DiskEntry & { readonly path: string })[];
  readonly isEmpty: boolean;
  /** Why it cannot travel with a job. */
  readonly obstacle?: string;
}

/** Looks no further than the limits, so a folder of photos costs no more than one of settings. */
export function contentsAt(source: string, disk: Disk): Contents {
  const entries: Contents['entries'][number][] = [];
  let sizeBytes = 0;
  const visit = (relative: string): string | undefined => {
    const file = path.join(source, relative);
    const entry = disk.stat(file);
    if (!entry) return relative ? `its link ${quote(relative)} leads nowhere` : 'it does not exist here';
    entries.push({ ...entry, path: relative });
    if (entry.kind === 'other') return `${relative ? quote(relative) : 'it'} is a socket, pipe or device`;
    if (!isWithin(disk.realPath(file), disk.realPath(source))) return `its link ${quote(relative)} leads out of it`;
    if (entry.kind === 'file') sizeBytes += entry.sizeBytes;
    if (sizeBytes > limits.bindBytes) return `it is larger than ${limits.bindBytes / 2 ** 20} MiB`;
    if (entries.length > limits.bindEntries) return `it has more than ${limits.bindEntries} entries`;
    for (const name of entry.kind === 'folder' ? disk.list(file) : []) {
      const obstacle = visit(path.join(relative, name));
      if (obstacle) return obstacle;
    }
    return undefined;
  };
  try {
    const obstacle = visit('');
    const kind = entries[0]?.kind ?? 'missing';
    const hasContent = entries.some((entry) => entry.kind === 'file' && !isPlaceholder(entry));
    return { kind, entries, obstacle, isEmpty: kind === 'missing' || (!obstacle && !hasContent) };
  } catch (error) {
    const code = systemCodeOf(error);
    if (!code) throw error;
    return { kind: entries[0]?.kind ?? 'folder', entries, isEmpty: false, obstacle: `it cannot all be read (${code})` };
  }
}

export function isWithin(file: string, folder: string): boolean {
  return !/^\.\.(\/|$)/.test(path.relative(folder, file));
}

function isPlaceholder({ path: file, sizeBytes }: Contents['entries'][number]): boolean {
  return file === '' ? sizeBytes === 0 : /^\.(git)?(keep|ignore)$|^\.DS_Store$/.test(path.basename(file));
}

const dataFile =
  /^(PG_VERSION|ibdata1|WiredTiger|acme\.json)$|\.(db|sqlite3?|rdb|aof|mdb|ldb|bolt|wal|log|pid)$|-(wal|journal)$/;
const dataFolder =
  /(^|[-_.])((app|pg)?data|db|database|storage|state|uploads?|media|downloads|logs?|cache|backups?|letsencrypt)$/i;
const dataTarget = /^\/var\/(lib|log|spool)(\/[^/]+)?$|^\/config$/;

/** Why a source that containers may write to at these targets is likely to hold what they write. */
export function signOfData(source: string, contents: Contents, targets: readonly string[]): string | undefined {
  if (contents.isEmpty) return 'it is empty';
  const names = contents.entries.flatMap((entry) => (entry.kind === 'file' ? path.basename(entry.path || source) : []));
  const telling = names.find((name) => dataFile.test(name));
  if (telling) return `${quote(telling)} is a file that programs write`;
  const target = targets.find((each) => dataTarget.test(each) || dataFolder.test(path.basename(each)));
  if (contents.kind !== 'folder') return undefined;
  if (target) return `programs keep data in ${quote(target)}`;
  // Whatever its name, a folder that is mounted there is read.
  const isForSettings = targets.every((each) => /^\/(etc\/|docker-entrypoint)/.test(each));
  return !isForSettings && dataFolder.test(path.basename(source)) ? 'its name says that it holds data' : undefined;
}
