import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import { Header } from 'tar/header';

const mebibyte = 1024 * 1024;
export const maxArchiveBytes = 64 * mebibyte;
export const maxUnpackedBytes = 256 * mebibyte;

const blockBytes = 512;
const sumsName = 'SHA256SUMS';

export type Members = ReadonlyMap<string, Buffer>;

/** A gzipped tar of these files and their checksums. */
export async function pack(members: Members): Promise<Buffer> {
  const sums = [...members].map(([name, content]) => `${sumLineOf(name, content)}\n`).join('');
  const blocks = [...members, [sumsName, Buffer.from(sums)] as const].flatMap(([path, content]) => {
    const header = Buffer.alloc(blockBytes);
    new Header({ path, type: 'File', mode: 0o600, size: content.length, mtime: new Date(0) }).encode(header);
    return [header, content, Buffer.alloc(padded(content.length) - content.length)];
  });
  const tar = Buffer.concat([...blocks, Buffer.alloc(2 * blockBytes)]);
  // A backup that could not be restored must fail now.
  if (tar.length > maxUnpackedBytes) throw tooLarge();
  const archive = await promisify(gzip)(tar);
  if (archive.length > maxArchiveBytes) throw tooLarge();
  return archive;
}

/** Gives only the files that match their checksums, and throws if any does not. `preview` sees them unchecked. */
export async function unpack(archive: Uint8Array, preview?: (members: Members) => void): Promise<Members> {
  if (archive.length > maxArchiveBytes) throw tooLarge();
  if (archive[0] !== 0x1f || archive[1] !== 0x8b) throw notASnapshot();
  const tar = await promisify(gunzip)(archive, { maxOutputLength: maxUnpackedBytes }).catch((error) => {
    throw systemCodeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : damaged('it is cut short or altered');
  });
  const members = membersOf(tar);
  preview?.(members);
  const sums = members.get(sumsName)?.toString().split('\n');
  if (!sums) throw notASnapshot();
  members.delete(sumsName);
  for (const [name, content] of members) {
    if (!sums.includes(sumLineOf(name, content))) throw damaged('its checksum does not match');
  }
  return members;
}

function membersOf(tar: Buffer): Map<string, Buffer> {
  const members = new Map<string, Buffer>();
  for (let offset = 0; offset + blockBytes <= tar.length && tar[offset] !== 0; ) {
    const { cksumValid, path = '', size = 0 } = headerAt(tar, offset);
    if (!cksumValid || size < 0) throw notASnapshot();
    offset += blockBytes;
    members.set(path, tar.subarray(offset, offset + size));
    offset += padded(size);
  }
  return members;
}

function headerAt(tar: Buffer, offset: number): Header {
  try {
    return new Header(tar, offset);
  } catch {
    throw notASnapshot();
  }
}

function padded(bytes: number): number {
  return Math.ceil(bytes / blockBytes) * blockBytes;
}

function sumLineOf(name: string, content: Buffer): string {
  return `${createHash('sha256').update(content).digest('hex')}  ${name}`;
}

export function tooLarge(): RoostError {
  const limits = `${maxArchiveBytes / mebibyte} MiB, or ${maxUnpackedBytes / mebibyte} MiB unpacked`;
  return new RoostError('too-large', `The snapshot is over the limit of ${limits}.`, {
    hint: "Back up a larger cluster by copying a stopped server's data directory.",
  });
}

export function notASnapshot(): RoostError {
  return new RoostError('invalid', 'This is not a Roost snapshot.', {
    hint: 'Give a file from "roost operator snapshot save". From Nomad, bring the job files instead.',
  });
}

export function damaged(reason: string): RoostError {
  return new RoostError('invalid', `The snapshot is damaged: ${reason}.`, { hint: 'Use another copy of it.' });
}
