import { readFile } from 'node:fs/promises';

/** The trimmed text of a file in which the host describes itself. Empty on a host that lacks or hides it. */
export async function readSystemFile(file: string): Promise<string> {
  return (await readFile(file, 'utf8').catch(() => '')).trim();
}
