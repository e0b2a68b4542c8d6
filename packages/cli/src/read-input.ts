import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { maxFileBytes } from '@roost/jobspec/hcl/limits';
import { decodeFile } from '@roost/jobspec/hcl/source';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';

export interface Input {
  readonly file: string;
  readonly text: string;
}

/** Reads a user's file, or standard input for "-". It stops at the size limit, so /dev/zero is refused at once. */
export async function readInput(file: string): Promise<Input> {
  return { file: nameOf(file), text: decodeFile(await readBytes(file, maxFileBytes), nameOf(file)) };
}

/** A pipe may be named, as the shell's `<(…)` is. One that merely lies in a folder would be waited on for ever. */
export async function refuseIfSpecial(file: string): Promise<void> {
  const stats = await stat(file).catch(() => undefined);
  if (!stats || stats.isFile() || stats.isDirectory()) return;
  throw new RoostError('invalid', `Cannot read ${file}: it is a pipe, a socket or a device.`, {
    hint: 'Move it out of the folder.',
  });
}

/** Stops soon after the limit, and leaves it to the caller to refuse what is longer. */
export async function readBytes(file: string, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  try {
    for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
      chunks.push(chunk);
      sizeBytes += chunk.length;
      if (sizeBytes > maxBytes) break;
    }
  } catch (error) {
    throw await explainUnreadable(nameOf(file), error);
  }
  return Buffer.concat(chunks);
}

function nameOf(file: string): string {
  return file === '-' ? '<stdin>' : file;
}

async function explainUnreadable(file: string, cause: unknown): Promise<RoostError> {
  const refuse = (why: string, hint?: string): RoostError =>
    new RoostError('invalid', `Cannot read ${file}: ${why}.`, { hint, cause });
  if (file.includes('://')) return refuse('it is a URL', 'Download it first, or pipe it in and give "-" as the file.');
  if (systemCodeOf(cause) === 'EISDIR') return refuse('it is a folder', 'Name a file in it.');
  if (systemCodeOf(cause) === 'ELOOP') return refuse('its links lead in a circle', 'Point the link at a file.');
  if (systemCodeOf(cause) !== 'ENOENT') return refuse(messageOf(cause));
  const siblings = await readdir(path.dirname(file)).catch(() => []);
  return refuse('there is no such file', didYouMean(path.basename(file), siblings));
}

/** What cannot be looked at counts as a file, and reading it will say why. */
export async function isFolder(given: string): Promise<boolean> {
  return given !== '-' && ((await stat(given).catch(() => undefined))?.isDirectory() ?? false);
}
