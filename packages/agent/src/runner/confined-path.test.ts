import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { realFolders } from '../testing/real-folders.ts';
import { listConfined, readConfined, writeConfined } from './confined-files.ts';
import { withConfined } from './confined-path.ts';
import { hostPathOf } from './task-paths.ts';

const traits = { mode: 0o644 };

test('no path or planted link reads or writes outside the allocation', async () => {
  const { root, folders, outside } = await realFolders();
  writeFileSync(`${outside}/file`, 'private');
  symlinkSync(outside, `${folders.local}/absolute`);
  symlinkSync('../../../../outside', `${folders.local}/relative`);
  symlinkSync('relative', `${folders.local}/chain`);
  const ways = ['../../outside', outside, ...['absolute', 'relative', 'chain'].map((name) => `web/local/${name}`)];
  for (const way of ways) {
    await expect(readConfined(root, `${way}/file`, 100)).rejects.toThrow('leads outside');
    await expect(writeConfined(root, `${way}/new/file`, 'x', traits)).rejects.toThrow('leads outside');
    await expect(listConfined(root, way)).rejects.toThrow('leads outside');
  }
  symlinkSync(`${outside}/file`, `${folders.local}/last`);
  await expect(readConfined(root, 'web/local/last', 100)).rejects.toThrow('leads outside');
  await writeConfined(root, 'web/local/last', 'mine', traits);
  expect([readdirSync(outside), readFileSync(`${outside}/file`, 'utf8')]).toEqual([['file'], 'private']);
});

test('a folder that is swapped for a link midway is still the one written to', async () => {
  const { root, folders, outside } = await realFolders();
  mkdirSync(`${folders.local}/conf`);
  await withConfined(root, 'web/local/conf/file', {}, async (name) => {
    renameSync(`${folders.local}/conf`, `${folders.local}/moved`);
    symlinkSync(outside, `${folders.local}/conf`);
    writeFileSync(name, '');
  });
  expect([readdirSync(outside), readdirSync(`${folders.local}/moved`)]).toEqual([[], ['file']]);
});

test('links that stay inside are followed; loops, pipes and large files are refused', async () => {
  const { root, folders } = await realFolders();
  symlinkSync('../../alloc/data', `${folders.local}/data`);
  await writeConfined(root, `${folders.local}/data/a/b`, 'four', traits);
  expect(String(await readConfined(root, 'alloc/data/a/b', 4))).toBe('four');
  expect(await listConfined(root, 'web/local/data')).toMatchObject([{ name: 'a' }]);
  await expect(readConfined(root, 'alloc/data/a/b', 3)).rejects.toThrow('larger than 3 bytes');
  symlinkSync('loop', `${folders.local}/loop`);
  await expect(readConfined(root, 'web/local/loop', 1)).rejects.toThrow('too many links');
  execFileSync('mkfifo', [`${folders.local}/pipe`]);
  await expect(readConfined(root, 'web/local/pipe', 1)).rejects.toThrow('is not a file');
  await expect(readConfined(root, 'web/local/no', 1)).rejects.toThrow(/ENOENT.* "web\/local\/no"$/);
});

test("a job's path is understood as the task sees it", () => {
  const folders = { task: '/d/id/web', alloc: '/d/id/alloc', local: '/d/id/web/local', secrets: '/d/id/web/secrets' };
  const written = ['local/a', '/local/a', '/d/id/web/local/a', '/alloc/a', '../alloc/a', '/etc/a'];
  expect(written.map((each) => hostPathOf(folders, each).slice('/d/id/'.length))).toEqual([
    ...['web/local/a', 'web/local/a', 'web/local/a'],
    ...['alloc/a', 'alloc/a', 'web/etc/a'],
  ]);
  expect(() => hostPathOf(folders, 'local/../../../x')).toThrow('leads outside');
});
