import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { inspectNode } from '@roost/control/install/portable-node';
import { RoostError } from '@roost/shared/errors';
import { isLoopback } from '@roost/shared/server-address';
import { sha256Of } from '@roost/shared/sha256';

/** A Node to ship: where each of its files lies now, by its name in the archive's node/. */
export interface NodeBuild {
  readonly version: string;
  readonly arch: string;
  readonly files: ReadonlyMap<string, string>;
}

const run = promisify(execFile);

/** A Node of this host, with the libraries that lie beside it. */
export async function localNode(command: string): Promise<NodeBuild> {
  const { executable, version, arch, files } = await inspectNode(command).catch((cause) => {
    const hint = 'Give --node the path of a node program that runs on this host.';
    throw new RoostError('invalid', `Cannot run ${command} as Node.`, { hint, cause });
  });
  if (!files) {
    throw new RoostError(
      'unsupported',
      `${executable} needs libraries of this host, so a copy would not run elsewhere.`,
      {
        hint: 'Leave out --node, to get the official build.',
      },
    );
  }
  const places = ['../LICENSE', '../share/doc/nodejs/copyright', '../share/doc/node/LICENSE'];
  const licence = places.map((place) => path.join(path.dirname(executable), place)).find(existsSync);
  return { version, arch, files: new Map([...files, ...(licence ? [['LICENSE', licence] as const] : [])]) };
}

/** Downloads an official build into `folder`, and checks it. `wanted` is a major version, or a whole one. */
export async function officialNode(mirror: string, wanted: string, arch: string, folder: string): Promise<NodeBuild> {
  const url = URL.canParse(mirror) ? new URL(mirror) : undefined;
  if (!(url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url.hostname)))) {
    throw new RoostError('invalid', '--mirror must start with https://, since the checksums come from there too.');
  }
  const release = `${mirror.replace(/\/+$/, '')}/${wanted.includes('.') ? `v${wanted}` : `latest-v${wanted}.x`}`;
  const download = async (name: string): Promise<Buffer> => {
    const file = path.join(folder, name);
    const schemes = url.protocol === 'http:' ? '=http,https' : '=https';
    const patience = ['--connect-timeout', '30', '--speed-limit', '1', '--speed-time', '120'];
    await run('curl', ['-fsSL', '--proto', schemes, ...patience, '-o', file, `${release}/${name}`]).catch((cause) => {
      const hint = 'Try another --mirror, or give --node a Node of this host.';
      throw new RoostError(
        'unavailable',
        `Cannot download ${release}/${name}: ${cause.stderr?.trim() || cause.message}`,
        { hint, cause },
      );
    });
    return readFile(file);
  };
  const line = new RegExp(`^([\\da-f]{64}) +(node-v([\\d.]+)-linux-${arch})\\.tar\\.gz\\s*$`, 'm');
  const [, sum, name = '', version = ''] = line.exec((await download('SHASUMS256.txt')).toString()) ?? [];
  if (!sum) throw new RoostError('not-found', `${release}/SHASUMS256.txt lists no Node for linux-${arch}.`);
  if (sha256Of(await download(`${name}.tar.gz`)) !== sum) {
    throw new RoostError('invalid', `${name}.tar.gz does not match its checksum in SHASUMS256.txt.`, {
      hint: 'It was damaged or altered. Nothing was built.',
    });
  }
  const kept = ['bin/node', 'LICENSE'];
  await run('tar', ['-xzof', `${name}.tar.gz`, ...kept.map((file) => `${name}/${file}`)], { cwd: folder });
  return { version, arch, files: new Map(kept.map((file) => [file, path.join(folder, name, file)])) };
}
