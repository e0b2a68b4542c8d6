import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import path from 'node:path';
import { Readable } from 'node:stream';
import { messageOf } from '@roost/shared/errors';
import { formatServerAddress } from '@roost/shared/server-address';
import type { ApiParts } from '../api/route.ts';
import { keyFileNames, readKeyFile } from '../security/key-files.ts';
import { hashOf, matchesHash } from '../security/secrets.ts';
import { serverPin } from './install-line.ts';
import { installScript } from './install-script.ts';
import { heldArchive, ownNodeFiles, sha256OfFile } from './offers.ts';
import { runningProgramArchive } from './program-archive.ts';

const always = { 'X-Content-Type-Options': 'nosniff', 'Cache-Control': 'no-store' };
const sumsName = 'SHA256SUMS';

/**
 * Answers a GET of /install.sh, which is public, or of what that script downloads, which needs the join token. Each
 * server answers by itself, since the script pins that server's key.
 */
export async function serveInstall(
  request: Request,
  { keyFiles: { dataDir }, access, log }: Pick<ApiParts, 'keyFiles' | 'access' | 'log'>,
): Promise<Response> {
  if (access.isDev) return text(404, 'No other host can join "roost dev". Use: roost server');
  const url = new URL(request.url);
  try {
    // The address is the one that the host has used, which behind a NAT is not the server's own.
    if (url.pathname === '/install.sh')
      return text(200, installScript(formatServerAddress(url), await serverPin(dataDir)));
    if (!(await hasJoinToken(request, dataDir))) {
      return text(401, "This is not the cluster's join token. Copy the whole line again from the server.");
    }
    return await download(request, url.pathname, dataDir);
  } catch (error) {
    log.error({ reason: messageOf(error) }, 'Could not give a new host what it needs to install Roost');
    return text(500, "The server could not read what this host needs. The server's log says why.");
  }
}

async function hasJoinToken(request: Request, dataDir: string): Promise<boolean> {
  const token = (await readKeyFile(path.join(dataDir, keyFileNames.agentToken)))?.trim();
  return Boolean(token) && matchesHash(request.headers.get('authorization') ?? '', hashOf(`Bearer ${token}`));
}

/** Each folder lists its files in SHA256SUMS. That list is empty where this server has no such Node. */
async function download(request: Request, pathname: string, dataDir: string): Promise<Response> {
  const [, folder, arch = '', name = ''] = /^\/install\/(?:program|(archive|node)\/(\w+))\/(.+)$/.exec(pathname) ?? [];
  if (name && !folder) {
    const { bytes, sha256 } = await runningProgramArchive();
    if (name === sumsName) return text(200, `${sha256}  roost.tar.gz`);
    if (name === 'roost.tar.gz') return binary(new Uint8Array(bytes), bytes.length);
  } else if (name) {
    const offers = await (folder === 'archive' ? heldArchive(dataDir, arch) : ownNodeFiles(arch));
    if (name === sumsName) {
      const lines = [...offers].map(async ([each, file]) => `${await sha256OfFile(file)}  ${each}`);
      return text(200, (await Promise.all(lines)).join('\n'));
    }
    const file = offers.get(name);
    if (file) {
      const { size } = await stat(file);
      return binary(request.method === 'HEAD' ? null : Readable.toWeb(createReadStream(file)), size);
    }
  }
  return text(404, 'This server has no such download.');
}

function text(status: number, body: string): Response {
  const headers = { ...always, 'Content-Type': 'text/plain; charset=utf-8' };
  return new Response(body && `${body}\n`, { status, headers });
}

function binary(body: ConstructorParameters<typeof Response>[0], size: number): Response {
  return new Response(body, {
    headers: { ...always, 'Content-Type': 'application/octet-stream', 'Content-Length': String(size) },
  });
}
