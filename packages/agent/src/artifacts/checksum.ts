import path from 'node:path';
import { text } from 'node:stream/consumers';
import { RoostError } from '@roost/shared/errors';
import type { Artifact } from '@roost/shared/task-files';
import { download } from './download.ts';
import { capped } from './limits.ts';
import { type HttpSource, nameIn } from './source.ts';

export interface Checksum {
  readonly algorithm: string;
  readonly hex: string;
}

const algorithmsByLength: Readonly<Record<number, string>> = { 32: 'md5', 40: 'sha1', 64: 'sha256', 128: 'sha512' };
const largestListBytes = 1024 * 1024;

/** Reads "sha256:HEX", a bare HEX, or "file:URL", which names a list such as SHA256SUMS. */
export async function expectedChecksum(
  { checksum, url }: HttpSource,
  artifact: Artifact,
  signal: AbortSignal,
): Promise<Checksum | undefined> {
  if (checksum === undefined) return undefined;
  if (!checksum.startsWith('file:')) return parseChecksum(checksum);
  const address = checksum.slice('file:'.length);
  const list = URL.canParse(address, url.href) ? new URL(address, url) : undefined;
  if (!list || !/^https?:$/.test(list.protocol)) {
    throw new RoostError('invalid', 'a checksum that starts with "file:" must go on with an http:// or https:// URL');
  }
  const headers = list.origin === url.origin ? artifact.headers : {};
  const response = await download(list, { ...artifact, headers }, signal);
  const hex = findInList(await text(capped(response, largestListBytes, 'its checksum file')), nameIn(url));
  if (hex) return parseChecksum(hex);
  throw new RoostError('invalid', `its checksum file has no line for "${nameIn(url)}"`);
}

function parseChecksum(written: string): Checksum {
  const [, named, hex = ''] = /^(?:(\w+):)?([\da-f]+)$/.exec(written.trim().toLowerCase()) ?? [];
  const algorithm = algorithmsByLength[hex.length];
  if (algorithm && (named ?? algorithm) === algorithm) return { algorithm, hex };
  throw new RoostError(
    'invalid',
    `the checksum "${written}" is not md5:, sha1:, sha256: or sha512: and all its digits`,
  );
}

/** Lines are "HEX  name", "SHA256 (name) = HEX", or a HEX alone. */
function findInList(list: string, wanted: string): string | undefined {
  for (const line of list.split('\n').map((each) => each.trim())) {
    const match =
      /^(?<hex>[\da-f]+)(?:\s+\*?(?<name>.+))?$/i.exec(line) ?? /^\w+ \((?<name>.+)\) = (?<hex>\w+)$/.exec(line);
    const { hex, name = wanted } = match?.groups ?? {};
    if (hex && path.posix.basename(name) === wanted) return hex;
  }
  return undefined;
}
