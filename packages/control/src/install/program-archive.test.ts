import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { packProgram, runningProgramArchive } from './program-archive.ts';

function folderOf(files: Record<string, string>, mode = 0o644) {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'roost-program-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content, { mode });
  }
  return folder;
}

const files = { 'roost.js': 'entry', 'chunks/a.js': 'a'.repeat(512), 'ui/assets/b.gz': '' };

test('the same files give the same archive, whatever their order, dates and modes', async () => {
  const other = folderOf(Object.fromEntries(Object.entries(files).reverse()), 0o600);
  utimesSync(path.join(other, 'roost.js'), 5, 5);
  const archive = await packProgram(folderOf(files));

  expect(await packProgram(other)).toEqual(archive);
  expect((await packProgram(folderOf({ ...files, 'roost.js': 'Entry' }))).sha256).not.toBe(archive.sha256);
});

test("the host's tar and sha256sum agree with it", async () => {
  const { bytes, sha256 } = await packProgram(folderOf(files));
  const target = folderOf({});
  execFileSync('tar', ['-xzf', '-', '-C', target], { input: bytes });

  for (const [name, content] of Object.entries(files))
    expect(readFileSync(path.join(target, name), 'utf8')).toBe(content);
  expect(statSync(path.join(target, 'roost.js')).mode & 0o100).toBe(0o100);
  expect(execFileSync('sha256sum', { input: bytes, encoding: 'utf8' })).toBe(`${sha256}  -\n`);
});

test('a Roost that runs from its source says that it has no bundle', async () => {
  await expect(runningProgramArchive()).rejects.toThrow('does not run from a bundle');
});
