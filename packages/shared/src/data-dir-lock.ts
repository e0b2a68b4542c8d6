import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, fsyncSync, mkdirSync, openSync } from 'node:fs';
import path from 'node:path';
import { diskFaultOf, fileProblemOf } from './disk-fault.ts';
import { RoostError } from './errors.ts';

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

/** A new folder, and so all that is in it, outlasts a power cut only once its parent is synced. */
function makeDurably(folder: string): void {
  if (existsSync(folder)) return;
  makeDurably(path.dirname(folder));
  mkdirSync(folder, { recursive: true, mode: 0o711 });
  const parent = openSync(path.dirname(folder), 'r');
  try {
    fsyncSync(parent);
  } finally {
    closeSync(parent);
  }
}

function openLockFile(dataDir: string): number {
  const file = path.join(dataDir, 'lock');
  try {
    // A lock needs no right to write, and a disk that has turned read-only must not keep us from starting.
    if (existsSync(file)) return openSync(file, 'r');
    makeDurably(path.resolve(dataDir));
    return openSync(file, 'a', 0o600);
  } catch (error) {
    throw new RoostError('invalid', `Cannot use ${dataDir} as the data directory: ${fileProblemOf(error)}.`, {
      hint: diskFaultOf(error)?.fix ?? 'Give --data-dir a folder that this user can write to.',
      cause: error,
    });
  }
}
