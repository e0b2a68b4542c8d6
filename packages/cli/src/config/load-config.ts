import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import { type Input, readInput, refuseIfSpecial } from '../read-input.ts';
import { reportNotices } from '../terminal/problems.ts';
import { applyConfig } from './apply-config.ts';
import type { Config, Role } from './config.ts';

/** Reads config files and folders of them, and tells the user what in them has no effect. */
export async function loadConfig(paths: readonly string[], role: Role): Promise<Config> {
  const { config, notices } = applyConfig(await readConfigFiles(paths), role);
  reportNotices(notices);
  return config;
}

export async function readConfigFiles(paths: readonly string[]): Promise<Input[]> {
  const files = (await Promise.all(paths.map(filesAt))).flat();
  return Promise.all(files.map(readInput));
}

async function filesAt(fileOrFolder: string): Promise<string[]> {
  const names = await readdir(fileOrFolder).catch(() => undefined);
  // If it cannot be read at all, reading it as a file will say why.
  if (!names) return [fileOrFolder];
  const files = names.filter((name) => /^[^.].*\.(hcl|json)$/.test(name)).sort();
  if (files.length === 0) throw new RoostError('invalid', `The folder ${fileOrFolder} has no .hcl file.`);
  for (const name of files) await refuseIfSpecial(path.join(fileOrFolder, name));
  return files.map((name) => path.join(fileOrFolder, name));
}
