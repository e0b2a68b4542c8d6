import { execFileSync } from 'node:child_process';
import path from 'node:path';

/** Builds the product and gives its executable. It takes a process, since esbuild cannot run from inside a bundle. */
export function buildProgram(outDir: string): string {
  execFileSync(process.execPath, ['--import', 'tsx', 'scripts/build.ts', outDir], { stdio: 'inherit' });
  return path.join(outDir, 'roost.js');
}
