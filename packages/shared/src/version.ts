import { readFileSync } from 'node:fs';
import path from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import { findProgramFolder } from './program-folder.ts';

const folder = findProgramFolder();

export const roostVersion: string = (folder && versionIn(folder)) ?? manifest.version;

/** A bundle's version stands in its package.json. */
export function versionIn(bundle: string): string | undefined {
  return JSON.parse(readFileSync(path.join(bundle, 'package.json'), 'utf8')).version;
}
