import { existsSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { RoostError } from './errors.ts';

/** The executable in a bundle's folder. Nothing else about the folder's layout is promised. */
export const programEntry = 'roost.js';

/** The folder of the bundle that this process runs from. */
export function programFolder(): string {
  const found = findProgramFolder();
  if (found) return found;
  throw new RoostError('unsupported', 'This Roost does not run from a bundle, so it cannot copy itself.', {
    hint: 'Build one with "npm run build", and run dist/roost.js.',
  });
}

/** Undefined for a Roost that runs from its source. */
export function findProgramFolder(): string | undefined {
  const here = path.dirname(fileURLToPath(import.meta.url));
  return [here, path.dirname(here)].find((folder) => existsSync(path.join(folder, programEntry)));
}
