import path from 'node:path';
import type { Disk } from './disk.ts';

/** Goes by the top-level keys, and by the name when they do not tell. */
export function isComposeFile(name: string, text: string): boolean {
  if (/\.(hcl|nomad)$/.test(name)) return false;
  const clean = text.replace(/^\uFEFF/, '');
  const isJson = /^\s*\{/.test(clean);
  if (isJson ? /"apiVersion"\s*:/.test(clean) : /^[ \t]*["']?apiVersion["']?[ \t]*:/m.test(withoutNested(clean))) {
    return false;
  }
  if (isJson ? /"services"\s*:\s*\{/.test(clean) : /^["']?(services|include)["']?[ \t]*:/m.test(withoutNested(clean))) {
    return true;
  }
  return /(^|[-._])compose([-._].*)?\.ya?ml$/.test(path.basename(name));
}

/** What `docker compose` takes in a folder when no file is named: the main file, and its override file. */
export function defaultComposeFiles(folder: string, disk: Disk): string[] {
  const firstOf = (names: readonly string[]): string | undefined =>
    names.map((name) => path.join(folder, name)).find((file) => disk.stat(path.resolve(file))?.kind === 'file');
  const main = firstOf(['compose.yaml', 'compose.yml', 'docker-compose.yml', 'docker-compose.yaml']);
  if (!main) return [];
  const override = firstOf(
    ['compose', 'docker-compose'].flatMap((stem) => [`${stem}.override.yml`, `${stem}.override.yaml`]),
  );
  return override ? [main, override] : [main];
}

/** The lines that are indented no more than the first key, since a pasted file may be indented as a whole. */
function withoutNested(text: string): string {
  const lines = text.split(/\r\n?|\n/).filter((line) => !/^\s*(#|---|$)/.test(line));
  const indent = lines[0]?.search(/\S/) ?? 0;
  return lines.flatMap((line) => (line.search(/\S/) <= indent ? line.trimStart() : [])).join('\n');
}
