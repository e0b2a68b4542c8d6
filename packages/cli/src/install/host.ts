import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { fileProblemOf } from '@roost/shared/disk-fault';
import { writeDurably } from '@roost/shared/durable-file';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import { text } from '../flags.ts';

/** The system that gets a service: this one, or one whose files lie in a folder. */
export interface Host {
  readonly root: string;
  /** Its systemd runs, and may be told what to do. */
  readonly isLive: boolean;
  /** Resolves with what the program printed. */
  run(program: string, ...args: string[]): Promise<string>;
}

export const rootFlag = text(
  'folder',
  'change only files under this folder, such as a disk image, and call no systemd',
);

export function hostAt(root: string | undefined): Host {
  if (root === '') throw new RoostError('invalid', '--root needs a folder.');
  return { root: path.resolve(root ?? '/'), isLive: root === undefined, run };
}

export function refuseUnfitHost(
  command: string,
  { isRoot, hasSystemd } = { isRoot: process.getuid?.() === 0, hasSystemd: existsSync('/run/systemd/system') },
): void {
  if (!hasSystemd) {
    throw new RoostError('unsupported', `"${command}" needs systemd, and this host does not run it.`, {
      hint: 'Add "--root /" to change only the files. Then have your own init system run "roost server" or "roost agent".',
    });
  }
  if (!isRoot) {
    throw new RoostError('forbidden', `"${command}" needs root, to change /etc/systemd/system.`, {
      hint: 'Run it again with sudo. If sudo does not find it: sudo env "PATH=$PATH" roost …',
    });
  }
}

/** Where a path of that system lies on this one. */
export function within(host: Host, file: string): string {
  return path.join(host.root, file);
}

export async function readHostFile(host: Host, file: string): Promise<string | undefined> {
  try {
    return await readFile(within(host, file), 'utf8');
  } catch (cause) {
    if (systemCodeOf(cause) === 'ENOENT') return undefined;
    const message = `Cannot read ${within(host, file)}: ${fileProblemOf(cause)}.`;
    throw new RoostError('invalid', message, { cause, hint: 'Run this as root.' });
  }
}

export async function writeHostFile(host: Host, file: string, content: string, mode = 0o644): Promise<void> {
  const target = within(host, file);
  await mkdir(path.dirname(target), { recursive: true });
  // A leftover would keep its own mode.
  await rm(`${target}.tmp`, { force: true });
  await writeDurably(target, content, mode);
}

export async function removeIfEmpty(folder: string): Promise<void> {
  await Promise.allSettled([rmdir(folder)]);
}

async function run(program: string, ...args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { timeout: 180_000 })).stdout;
  } catch (cause) {
    const isMissing = systemCodeOf(cause) === 'ENOENT';
    const message = isMissing ? `This needs the program ${program}, which is not on PATH.` : messageOf(cause).trim();
    throw new RoostError('unavailable', message, { cause });
  }
}
