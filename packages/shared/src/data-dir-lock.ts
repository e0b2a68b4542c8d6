import { spawnSync } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import path from 'node:path';
import { messageOf, RoostError } from './errors.ts';

/**
 * Creates a data directory and keeps other processes out of it. The lock belongs to a descriptor of ours, so the
 * kernel frees it however we die. Returns the function that frees it sooner.
 */
export function lockDataDir(dataDir: string): () => void {
  const descriptor = openLockFile(dataDir);
  const { status, error } = spawnSync('flock', ['-n', '3'], { stdio: ['ignore', 'ignore', 'ignore', descriptor] });
  if (status === 0) return () => closeSync(descriptor);
  closeSync(descriptor);
  if (status === 1) {
    throw new RoostError('conflict', `Another Roost process is using ${dataDir}.`, {
      hint: 'Stop it first, or give this one its own --data-dir.',
    });
  }
  throw new RoostError('unavailable', `Cannot lock ${dataDir}: ${error?.message ?? `flock exited with ${status}`}.`, {
    hint: 'Roost needs the flock program, from the package util-linux, and a local file system.',
    cause: error,
  });
}

function openLockFile(dataDir: string): number {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o711 });
    return openSync(path.join(dataDir, 'lock'), 'a', 0o600);
  } catch (error) {
    throw new RoostError('invalid', `Cannot use ${dataDir} as the data directory: ${messageOf(error)}.`, {
      hint: 'Give --data-dir a folder that this user can write to.',
      cause: error,
    });
  }
}
