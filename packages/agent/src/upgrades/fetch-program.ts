import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { syncFile, syncFolder } from '@roost/shared/durable-file';
import { programPath } from '@roost/shared/upgrade';
import { versionIn } from '@roost/shared/version';
import { capped } from '../artifacts/limits.ts';
import { unpack } from '../artifacts/unpack.ts';
import { requestTo } from '../link/server-request.ts';
import type { UpgradeLink } from './contract.ts';
import type { Kept } from './programs-file.ts';

const limits = { bytes: 256 * 1024 ** 2, entries: 10_000, deadlineMs: 30 * 60_000 };
const longestStallMs = 30_000;
/** Enough to ride out a server's restart. */
const retryDelaysMs = [1000, 3000, 10_000];

/** Puts the server's program into `folder/SHA256`, whole or not at all. */
export async function fetchProgram(wanted: Kept, folder: string, link: UpgradeLink, abort: AbortSignal): Promise<void> {
  const signal = AbortSignal.any([abort, AbortSignal.timeout(limits.deadlineMs)]);
  const draft = path.join(folder, 'draft');
  const [tar, tree] = [path.join(draft, 'tar'), path.join(draft, 'tree')];
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { recursive: true, mode: 0o700 });
  let downloading = download(tar, link, signal);
  for (const delayMs of retryDelaysMs)
    downloading = downloading.catch(() => sleep(delayMs, 0, { signal }).then(() => download(tar, link, signal)));
  const sha256 = await downloading;
  if (sha256 !== wanted.sha256) {
    const cause = 'it is damaged, or the server has had another build since "roost pool upgrade"';
    throw new Error(`the download's sha256 is ${sha256}, not ${wanted.sha256}; ${cause}`);
  }
  await unpack(tar, { archive: 'tar' }, tree, limits, signal);
  if (versionIn(tree) !== wanted.version) throw new Error(`the download is version ${versionIn(tree)}`);
  for (const name of ['', ...(await readdir(tree, { recursive: true }))]) await syncFile(path.join(tree, name));
  await rm(path.join(folder, sha256), { recursive: true, force: true });
  await rename(tree, path.join(folder, sha256));
  await syncFolder(folder);
  await rm(draft, { recursive: true });
}

/** Gives the sha256 of what it wrote. */
async function download(file: string, link: UpgradeLink, signal: AbortSignal): Promise<string> {
  const server = link.server();
  if (!server) throw new Error('its agent is not connected to a server');
  const request = requestTo(server, {
    path: programPath,
    headers: { Authorization: `Bearer ${link.credential}` },
    timeout: longestStallMs,
    signal,
  }).end();
  request.on('error', () => {}).on('timeout', () => request.destroy(new Error('the download has stalled')));
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  if (response.statusCode !== 200) {
    response.destroy();
    throw new Error(`the server answered the download with HTTP ${response.statusCode}`);
  }
  const hash = createHash('sha256');
  async function* hashed(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of capped(chunks, limits.bytes, 'the download')) {
      hash.update(chunk);
      yield chunk;
    }
  }
  await pipeline(response, createGunzip(), hashed, createWriteStream(file), { signal });
  return hash.digest('hex');
}
