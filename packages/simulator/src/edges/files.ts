// Stands in for node:fs, node:fs/promises and shared/durable-file, where the agent keeps its state and its journal.
import assert from 'node:assert';
import { hostAt } from './present.ts';

const writeMs = 6;

export async function readFile(file: string): Promise<string> {
  const content = hostAt(file).files.get(file);
  if (content === undefined) throw Object.assign(new Error(`ENOENT: ${file}`), { code: 'ENOENT' });
  return content;
}

export const lstat = readFile;

export function writeDurably(file: string, content: string): Promise<void> {
  const host = hostAt(file);
  return host.slowly(writeMs, () => void host.files.set(file, content));
}

export function existsSync(file: string): boolean {
  return [...hostAt(file).files.keys()].some((each) => each.startsWith(file));
}

export async function realpath(file: string): Promise<string> {
  return file;
}

export async function mkdir(folder: string): Promise<void> {
  hostAt(folder).files.set(`${folder}/`, '');
}

export async function syncFolder(): Promise<void> {}

/** The agent moves and removes only damaged files, and this disk damages none. */
export function rm(file: string): never {
  assert.fail(`${file} reads as it was written`);
}

export const rename = rm;
