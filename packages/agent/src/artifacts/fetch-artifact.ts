import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { lstat, mkdir, mkdtemp, readdir, readlink, realpath, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { syncFile } from '@roost/shared/durable-file';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Artifact } from '@roost/shared/task-files';
import type { Launch } from '../drivers/driver.ts';
import { statConfined } from '../runner/confined-files.ts';
import { withConfined } from '../runner/confined-path.ts';
import { allocationFolderOf, hostPathOf, isInside } from '../runner/task-paths.ts';
import { expectedChecksum } from './checksum.ts';
import { download } from './download.ts';
import { clone } from './git.ts';
import { run } from './host-program.ts';
import { capped, type Limits, tooLarge, usualLimits } from './limits.ts';
import { type HttpSource, parseSource, withoutCredentials } from './source.ts';
import { decompressed, unpack } from './unpack.ts';

/**
 * Gets and checks an artifact where no task can reach it, and only then moves it to its destination. Safe to repeat.
 * Rejects with a RoostError whose code is `unavailable` when another try may do better.
 */
export async function fetchArtifact(
  artifact: Artifact,
  task: Pick<Launch, 'folders' | 'user'>,
  signal: AbortSignal,
  limits: Limits = usualLimits,
): Promise<void> {
  const root = allocationFolderOf(task.folders);
  const staging = path.join(root, '.artifacts', path.basename(task.folders.task));
  const clear = (): Promise<void> => rm(staging, { recursive: true, force: true, maxRetries: 5 });
  const deadline = AbortSignal.timeout(limits.deadlineMs);
  try {
    const destination = hostPathOf(task.folders, artifact.destination);
    await clear();
    await mkdir(staging, { recursive: true, mode: 0o700 });
    const work = {
      artifact,
      folder: await mkdtemp(`${staging}/`),
      limits,
      signal: AbortSignal.any([signal, deadline]),
    };
    const { staged, filename } = await stage(work);
    await settle(staged, staged);
    if (artifact.chowns && task.user) await run('chown', ['-hR', '--', task.user, staged], { signal });
    await install(staged, root, artifact.mode === 'file' ? destination : path.join(destination, filename));
  } catch (error) {
    const why = deadline.aborted ? `it took over ${limits.deadlineMs / 60_000} minutes` : messageOf(error);
    const message = withoutCredentials(`${artifact.source} (${why})`).replaceAll(`${root}/`, '');
    throw new RoostError(error instanceof RoostError ? error.code : 'unavailable', message);
  } finally {
    await clear();
  }
}

interface Work {
  readonly artifact: Artifact;
  readonly folder: string;
  readonly limits: Limits;
  readonly signal: AbortSignal;
}

interface Staged {
  readonly staged: string;
  /** Empty for a folder, whose entries go straight into the destination. */
  readonly filename: string;
}

async function stage(work: Work): Promise<Staged> {
  const { artifact, folder, limits, signal } = work;
  const source = parseSource(artifact);
  const tree = path.join(folder, 'tree');
  if (source.kind === 'git') {
    await clone(source, tree, artifact.isInsecure, signal);
    return choose(tree, source.subfolder, artifact.mode);
  }
  const { packing, filename } = source;
  if (!packing.archive && (artifact.mode === 'dir' || source.subfolder)) {
    throw new RoostError('invalid', 'it is a single file, and only an archive or a git source has folders');
  }
  if (!packing.archive && artifact.mode === 'any' && !/^(?!\.\.?$)[^/]+$/.test(filename)) {
    throw new RoostError('invalid', 'it needs a plain file name: set options.filename, or mode = "file"');
  }
  const file = await save(source, work);
  if (packing.archive) {
    await unpack(file, packing, tree, limits, signal);
    return choose(tree, source.subfolder, artifact.mode);
  }
  if (!packing.compression) return { staged: file, filename };
  await pipeline(decompressed(file, packing, limits, signal), createWriteStream(tree, { mode: 0o755 }), { signal });
  return { staged: tree, filename };
}

/** A single file is executable, since it is often the task's command. */
async function save(source: HttpSource, { artifact, folder, limits, signal }: Work): Promise<string> {
  const expected = await expectedChecksum(source, artifact, signal);
  const hash = expected && createHash(expected.algorithm);
  const file = path.join(folder, 'download');
  const response = await download(source.url, artifact, signal);
  async function* body(): AsyncIterable<Buffer> {
    if (Number(response.headers['content-length']) > limits.bytes) throw tooLarge('the download', limits.bytes);
    for await (const chunk of capped(response, limits.bytes, 'the download')) {
      hash?.update(chunk);
      yield chunk;
    }
  }
  await pipeline(body(), createWriteStream(file, { mode: 0o755 }), { signal }).finally(() => response.destroy());
  const actual = hash?.digest('hex');
  if (!expected || actual === expected.hex) return file;
  throw new RoostError(
    'invalid',
    `its ${expected.algorithm} checksum is ${actual}, and the job expects ${expected.hex}`,
  );
}

/** The wanted part of a tree. In `subfolder`, a name that is `*` stands for a folder's only entry. */
async function choose(tree: string, subfolder: string, mode: Artifact['mode']): Promise<Staged> {
  const top = await realpath(tree);
  let staged = top;
  for (const name of subfolder.split('/').filter((each) => each !== '' && each !== '.')) {
    const [match, second] = (await readdir(staged)).filter((each) => name === '*' || each === name);
    if (match === undefined || second) throw new RoostError('invalid', `it has no single "${subfolder}"`);
    staged = await realpath(path.join(staged, match));
    if (!isInside(top, staged)) throw new RoostError('forbidden', `"${subfolder}" leads outside it`);
  }
  if ((await lstat(staged)).isFile()) return { staged, filename: path.basename(staged) };
  if (mode !== 'file') return { staged, filename: '' };
  const files = await filesUnder(staged);
  if (files.length === 1 && files[0]) return { staged: files[0], filename: '' };
  throw new RoostError('invalid', `mode = "file" needs exactly one file, and it has ${files.length}`);
}

async function filesUnder(folder: string): Promise<string[]> {
  const files: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const place = path.join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(await filesUnder(place)));
    else if (entry.isFile()) files.push(place);
  }
  return files;
}

/** Refuses links that lead out of the tree, and syncs its files, since a power cut must not leave empty ones. */
async function settle(tree: string, place: string): Promise<void> {
  const stats = await lstat(place);
  if (stats.isSymbolicLink()) return checkLink(tree, place);
  if (stats.isDirectory()) {
    for (const name of await readdir(place)) await settle(tree, path.join(place, name));
    return;
  }
  await syncFile(place);
}

async function checkLink(tree: string, link: string): Promise<void> {
  const target = await readlink(link);
  const looksInside = !path.isAbsolute(target) && isInside(tree, path.resolve(path.dirname(link), target));
  // Other links on the way may take it elsewhere than it seems to go.
  const staysInside = (): Promise<boolean> =>
    statConfined(tree, link).then(
      () => true,
      (error: unknown) => systemCodeOf(error) === 'ENOENT',
    );
  if (looksInside && (await staysInside())) return;
  throw new RoostError('forbidden', `the link "${path.relative(tree, link)}" leads outside its destination`);
}

/** Merges a folder into one that exists, and replaces anything else. */
async function install(staged: string, root: string, target: string): Promise<void> {
  const isFolder = (await lstat(staged)).isDirectory();
  const mustMerge = await withConfined(
    root,
    target,
    { makesFolders: true, followsLastLink: isFolder },
    async (place) => {
      const existing = await lstat(place).catch(() => undefined);
      if (existing?.isDirectory() && isFolder) return true;
      if (existing && (isFolder || existing.isDirectory())) {
        const what = isFolder ? 'a file' : 'a folder';
        throw new RoostError('conflict', `its destination "${path.relative(root, target)}" is already ${what}`);
      }
      await rename(staged, place);
      return false;
    },
  );
  if (!mustMerge) return;
  for (const name of await readdir(staged)) await install(path.join(staged, name), root, path.join(target, name));
}
