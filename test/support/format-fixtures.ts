import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import type { FormatName } from '../../scripts/formats/current.ts';
import { shelf } from '../../scripts/formats/shelf.ts';

/** Every recorded version of a format, such as `server-1`. */
export function fixturesOf(format: FormatName) {
  return readdirSync(shelf).filter((name) => name.startsWith(`${format}-`));
}

export const fixtureBytes = (fixture: string, file: string) => readFileSync(path.join(shelf, fixture, file));
export const fixtureJson = (fixture: string, file: string) => JSON.parse(String(fixtureBytes(fixture, file)));
export const fixtureLines = (fixture: string, file: string) => String(fixtureBytes(fixture, file)).trim().split('\n');

export function scratchFolder() {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'roost-formats-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Copies one of a fixture's folders, and gives the copy. */
export function copyOf(fixture: string, part = 'data', target = scratchFolder()) {
  cpSync(path.join(shelf, fixture, part), target, { recursive: true });
  if (!existsSync(path.join(shelf, fixture, 'empty-folders.txt'))) return target;
  for (const folder of fixtureLines(fixture, 'empty-folders.txt').filter((each) => each.startsWith(`${part}/`))) {
    mkdirSync(path.join(target, path.relative(part, folder)), { recursive: true });
  }
  return target;
}

/** Every name, mode and byte in a folder. */
export function contentsOf(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .sort()
    .map((name) => {
      const stats = statSync(path.join(folder, name));
      return { name, mode: stats.mode, bytes: stats.isFile() ? readFileSync(path.join(folder, name), 'latin1') : null };
    });
}

/** The records that a store's files hold, read without the store's own code. */
export function recordsIn(fixture: string) {
  const batches = fixtureLines(fixture, 'data/store/journal').map((line) => JSON.parse(line.slice(line.indexOf('{'))));
  const entries = [fixtureJson(fixture, 'data/store/snapshot.json'), ...batches].flatMap(({ entries = [] }) => entries);
  return [...new Map(entries.map((entry) => [`${entry.table}/${entry.key}`, entry])).values()].filter(
    ({ value }) => value,
  );
}
