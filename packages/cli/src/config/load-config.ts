import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import { readInput } from '../read-input.ts';
import { reportNotices } from '../terminal/problems.ts';
import { applyConfig } from './apply-config.ts';
import type { Config, Role } from './config.ts';

/** Reads config files and folders of them, and tells the user what in them has no effect. */
export async function loadConfig(paths: readonly string[], role: Role): Promise<Config> {
  const files = (await Promise.all(paths.map(filesAt))).flat();
  const { config, notices } = applyConfig(await Promise.all(files.map(readInput)), role);
  reportNotices(notices);
  return config;
}

async function filesAt(fileOrFolder: string): Promise<string[]> {
  const names = await readdir(fileOrFolder).catch(() => undefined);
  // If it cannot be read at all, reading it as a file will say why.
  if (!names) return [fileOrFolder];
  const files = names.filter((name) => /^[^.].*\.(hcl|json)$/.test(name)).sort();
  if (files.length === 0) throw new RoostError('invalid', `The folder ${fileOrFolder} has no .hcl file.`);
  return files.map((name) => path.join(fileOrFolder, name));
}
