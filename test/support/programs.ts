import { spawnSync } from 'node:child_process';

/** The program that this variable names, or else the one on PATH. Says loudly when there is none. */
export function findProgram(name: string) {
  const variable = name.toUpperCase().replaceAll('-', '_');
  const found = spawnSync('sh', ['-c', 'command -v "$0"', process.env[variable] || name], { encoding: 'utf8' });
  if (found.status === 0) return found.stdout.trim();
  process.stderr.write(`\n*** SKIPPED: NOT tested with ${name}: put it on PATH, or set ${variable} ***\n\n`);
  return undefined;
}
