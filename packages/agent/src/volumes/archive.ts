import path from 'node:path';
import { messageOf, RoostError } from '@roost/shared/errors';
import { list, type ReadEntry } from 'tar';

/** The owner and mode of an archive's top folder, if it has an entry for that. */
export type Top = Pick<ReadEntry, 'uid' | 'gid' | 'mode'> | undefined;

const allowedTypes = new Set(['File', 'OldFile', 'ContiguousFile', 'Directory', 'SymbolicLink', 'Link', 'FIFO']);

/** Reads a whole archive before anything is unpacked, and refuses one that is cut short or reaches outside. */
export async function checkArchive(file: string): Promise<Top> {
  const symlinks = new Set<string>();
  let top: Top;
  let problem: string | undefined;
  const onReadEntry = (entry: ReadEntry): void => {
    const name = path.posix.join('.', entry.path).replace(/\/$/, '');
    const fault = faultOf(entry, symlinks);
    problem ??= fault && `${JSON.stringify(entry.path.slice(0, 200))} ${fault}`;
    if (entry.type === 'SymbolicLink') symlinks.add(name);
    if (name !== '.') return;
    if (entry.type === 'Directory') top = { uid: entry.uid, gid: entry.gid, mode: entry.mode };
    else problem ??= 'its top is not a folder';
  };
  const onwarn = (_code: string, message: string): void => {
    problem ??= message;
  };
  await list({ file, onReadEntry, onwarn }).catch((error) => onwarn('', messageOf(error)));
  if (problem === undefined) return top;
  throw new RoostError('invalid', `Cannot import this archive: ${problem}. Nothing was changed.`, {
    hint: 'Give a whole .tar or .tar.gz, as from "roost volume export", or a folder.',
  });
}

function faultOf({ type, path: name, linkpath }: ReadEntry, symlinks: ReadonlySet<string>): string | undefined {
  if (!allowedTypes.has(type)) return 'is a device or another special file';
  const leadsOut = (text: string): boolean => {
    const parts = text.split('/').filter((part) => part !== '' && part !== '.');
    const passesSymlink = parts.some((_, at) => symlinks.has(parts.slice(0, at + 1).join('/')));
    return text.startsWith('/') || parts.includes('..') || passesSymlink;
  };
  return leadsOut(name) || (type === 'Link' && leadsOut(linkpath ?? '')) ? 'leads out of the volume' : undefined;
}
