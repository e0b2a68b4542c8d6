import assert from 'node:assert';
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { Header } from 'tar/header';

export type TarEntry =
  | { readonly path: string; readonly content: Buffer; readonly isExecutable?: boolean }
  | { readonly path: string; readonly linkTo: string }
  | { readonly path: string; readonly folderMode: number };

const blockBytes = 512;

/** A tar that depends on these entries alone: sorted, owned by root, and dated 1970. Their folders are added. */
export function tarOf(entries: readonly TarEntry[]): Buffer {
  const folders = entries
    .flatMap((entry) => foldersAbove(entry.path))
    .map((name) => ({ path: name, folderMode: 0o755 }));
  const byPath = new Map<string, TarEntry>([...folders, ...entries].map((entry) => [entry.path, entry]));
  const sorted = [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  return Buffer.concat([...sorted.flatMap(blocksOf), Buffer.alloc(2 * blockBytes)]);
}

/** Every file under a folder, by its path from there. Modes are left out, since they follow the installer's umask. */
export async function filesUnder(folder: string, prefix = ''): Promise<{ path: string; content: Buffer }[]> {
  const files = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const [source, name] = [path.join(folder, entry.name), `${prefix}${entry.name}`];
    if (entry.isDirectory()) files.push(...(await filesUnder(source, `${name}/`)));
    else files.push({ path: name, content: await readFile(source) });
  }
  return files;
}

function foldersAbove(name: string): string[] {
  const parent = path.posix.dirname(name);
  return parent === '.' ? [] : [parent, ...foldersAbove(parent)];
}

function blocksOf(entry: TarEntry): Buffer[] {
  const content = 'content' in entry ? entry.content : Buffer.alloc(0);
  const block = Buffer.alloc(blockBytes);
  const header = new Header({ uid: 0, gid: 0, mtime: new Date(0), size: content.length, ...fieldsOf(entry) });
  assert(!header.encode(block), `the name ${entry.path} fits a plain tar header`);
  return [block, content, Buffer.alloc((blockBytes - (content.length % blockBytes)) % blockBytes)];
}

function fieldsOf(entry: TarEntry): Pick<Header, 'path' | 'type' | 'mode' | 'linkpath'> {
  if ('folderMode' in entry) return { path: `${entry.path}/`, type: 'Directory', mode: entry.folderMode };
  if ('linkTo' in entry) return { path: entry.path, type: 'SymbolicLink', mode: 0o777, linkpath: entry.linkTo };
  return { path: entry.path, type: 'File', mode: entry.isExecutable ? 0o755 : 0o644 };
}
