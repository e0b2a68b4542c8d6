import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { inspectNode, type LocalNode } from './portable-node.ts';

/** Files on this server's disk that give a new host a Node, by their names under /install/. */
export type Offers = ReadonlyMap<string, string>;

let ownNode: Promise<LocalNode | undefined> | undefined;
const knownSums = new Map<string, { readonly stamp: string; readonly sum: Promise<string> }>();

/** The latest archive that the operator has put into `archives/` for this architecture. */
export async function heldArchive(dataDir: string, arch: string): Promise<Offers> {
  const folder = path.join(dataDir, 'archives');
  const name = (await readdir(folder).catch(() => []))
    .filter((each) => each.startsWith('roost-') && each.endsWith(`-linux-${arch}.tar.gz`))
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .at(-1);
  return new Map(name ? [['node.tar.gz', path.join(folder, name)]] : []);
}

export async function ownNodeFiles(arch: string): Promise<Offers> {
  if (arch !== process.arch || process.platform !== 'linux') return new Map();
  ownNode ??= inspectNode(process.execPath).catch(() => {
    // It may have been replaced just now. The script has a further source, and the next host asks again.
    ownNode = undefined;
    return undefined;
  });
  return (await ownNode)?.files ?? new Map();
}

/** Reads the file again only once it has changed. */
export async function sha256OfFile(file: string): Promise<string> {
  const { ino, size, ctimeMs } = await stat(file);
  const stamp = `${ino} ${size} ${ctimeMs}`;
  const known = knownSums.get(file);
  if (known?.stamp === stamp) return known.sum;
  const sum = hashFile(file);
  knownSums.set(file, { stamp, sum });
  sum.catch(() => knownSums.delete(file));
  return sum;
}

async function hashFile(file: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest('hex');
}
