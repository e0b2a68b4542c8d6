import { once } from 'node:events';
import { createReadStream, createWriteStream } from 'node:fs';
import { link, lstat, mkdir, symlink } from 'node:fs/promises';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createGunzip } from 'node:zlib';
import { RoostError } from '@roost/shared/errors';
import { Unpack } from 'tar';
import yauzl from 'yauzl';
import { withConfined } from '../runner/confined-path.ts';
import { outputOf } from './host-program.ts';
import { capped, type Limits, tooLarge } from './limits.ts';
import type { Packing } from './source.ts';

/** A file's bytes, without its compression. */
export function decompressed(
  file: string,
  { compression }: Packing,
  limits: Limits,
  signal: AbortSignal,
): AsyncIterable<Buffer> {
  const read = (): AsyncIterable<Buffer> => {
    if (!compression) return createReadStream(file);
    if (compression === 'gz') return createReadStream(file).compose(createGunzip());
    return outputOf({ bz2: 'bzip2', xz: 'xz', zst: 'zstd' }[compression], ['-dc', '--', file], { signal });
  };
  return capped(read(), limits.bytes, 'what it unpacks to');
}

/** Unpacks into an empty folder that no task can reach. Links are made last, so nothing is written through one. */
export async function unpack(
  file: string,
  packing: Packing,
  tree: string,
  limits: Limits,
  signal: AbortSignal,
): Promise<void> {
  const contents = new Contents(limits);
  await mkdir(tree);
  if (packing.archive === 'zip') await unzip(file, tree, contents, signal);
  else await untar(decompressed(file, packing, limits, signal), tree, contents, signal);
  for (const { name, target } of contents.links.filter(({ isHard }) => isHard)) {
    const original = path.join(tree, checkedName(target));
    if (!(await lstat(original)).isFile()) throw new RoostError('invalid', `the hard link "${name}" is not to a file`);
    await withConfined(tree, name, { makesFolders: true }, (place) => link(original, place));
  }
  for (const { name, target } of contents.links.filter(({ isHard }) => !isHard)) {
    await withConfined(tree, name, { makesFolders: true }, (place) => symlink(target, place));
  }
}

class Contents {
  readonly links: { readonly name: string; readonly target: string; readonly isHard: boolean }[] = [];
  readonly #limits: Limits;
  #entries = 0;
  #bytes = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  admit(name: string, bytes: number): void {
    const limits = this.#limits;
    checkedName(name);
    this.#bytes += bytes;
    if (this.#bytes > limits.bytes) throw tooLarge('what it unpacks to', limits.bytes);
    if (++this.#entries > limits.entries) throw new RoostError('too-large', `it has over ${limits.entries} entries`);
  }
}

function checkedName(name: string): string {
  if (!path.isAbsolute(name) && !name.split('/').includes('..')) return name;
  throw new RoostError('forbidden', `${JSON.stringify(name)} in the archive leads outside its destination`);
}

async function untar(
  bytes: AsyncIterable<Buffer>,
  tree: string,
  contents: Contents,
  signal: AbortSignal,
): Promise<void> {
  const failed = new AbortController();
  const halt = AbortSignal.any([signal, failed.signal]);
  const unpacker = new Unpack({
    cwd: tree,
    strict: true,
    preserveOwner: false,
    filter(name, entry): boolean {
      if (halt.aborted || !('type' in entry)) return false;
      try {
        contents.admit(name, entry.size);
        // No setuid bit, and nothing that the agent could not move or delete.
        entry.mode = ((entry.mode ?? 0o644) & 0o777) | (entry.type === 'Directory' ? 0o700 : 0o600);
        if (/^(File|OldFile|ContiguousFile|Directory)$/.test(entry.type)) return true;
        if (!/^(Symbolic)?Link$/.test(entry.type)) {
          throw new RoostError('invalid', `"${name}" in the archive is not a file, a folder or a link`);
        }
        contents.links.push({ name, target: entry.linkpath ?? '', isHard: entry.type === 'Link' });
      } catch (error) {
        failed.abort(error);
      }
      return false;
    },
  });
  unpacker.on('error', (error: Error) => failed.abort(new Error(`cannot unpack it: ${error.message}`)));
  try {
    for await (const chunk of bytes) {
      halt.throwIfAborted();
      if (!unpacker.write(chunk)) await once(unpacker, 'drain', { signal: halt });
    }
    const closed = once(unpacker, 'close', { signal: halt });
    unpacker.end();
    await closed;
  } catch (error) {
    throw halt.aborted ? halt.reason : error;
  }
  halt.throwIfAborted();
}

async function unzip(file: string, tree: string, contents: Contents, signal: AbortSignal): Promise<void> {
  // The library refuses names that lead outside, and entries that are larger than they say.
  const zip = await promisify<string, yauzl.Options, yauzl.ZipFile>(yauzl.open)(file, {
    lazyEntries: true,
    autoClose: false,
  });
  const read = promisify<yauzl.Entry, NodeJS.ReadableStream>(zip.openReadStream.bind(zip));
  try {
    for (let index = 0; index < zip.entryCount; index++) {
      const next = once(zip, 'entry', { signal });
      zip.readEntry();
      const [entry] = (await next) as [yauzl.Entry];
      const { fileName: name, uncompressedSize } = entry;
      const mode = entry.externalFileAttributes >>> 16;
      const place = path.join(tree, name);
      contents.admit(name, uncompressedSize);
      await mkdir(name.endsWith('/') ? place : path.dirname(place), { recursive: true });
      if ((mode & 0o170000) === 0o120000 && uncompressedSize < 4096) {
        contents.links.push({ name, target: await text(await read(entry)), isHard: false });
      } else if (!name.endsWith('/')) {
        await pipeline(await read(entry), createWriteStream(place, { mode: mode & 0o777 || 0o644 }), { signal });
      }
    }
  } finally {
    zip.close();
  }
}
