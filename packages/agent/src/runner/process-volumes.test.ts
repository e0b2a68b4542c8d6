import { mkdirSync, mkdtempSync, readdirSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { shellTask } from '../testing/assignments.ts';
import { diskFolders } from './folders.ts';
import { linkVolumes, withVolumePaths } from './process-volumes.ts';

const volumes = [
  { source: '/data/one', target: '/data/' },
  { source: '/two', target: '/data/bin' },
];

test.each([
  ['/data/bin/run -p=/data >/data/log', '/two/run -p=/data/one >/data/one/log'],
  ['sqlite:///data/db', 'sqlite:///data/one/db'],
  ['/database /var/data http://data/data', '/database /var/data http://data/data'],
])('a plain process reads %s as %s', (text, expected) => {
  const { config, env, templates } = withVolumePaths(
    shellTask(text, { env: { A: text }, templates: [{ text }] }),
    volumes,
  );
  expect([config.args.at(-1), env.A, templates[0].text]).toEqual([expected, expected, expected]);
});

test('a path that a shell would split is refused', () => {
  const spaced = [{ source: '/my disk', target: '/data' }];
  expect(() => withVolumePaths(shellTask('ls /data'), spaced)).toThrow('"/my disk" is not safe');
});

test("a volume is linked into the task's folder, and outlives it", async () => {
  const root = mkdtempSync(path.join(tmpdir(), 'roost-links-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const source = path.join(root, 'volume');
  mkdirSync(source);
  writeFileSync(path.join(source, 'kept'), '');
  const disk = diskFolders(path.join(root, 'allocations'));
  await disk.make('a', [{ task: 't' }]);
  const folders = disk.locate('a', 't');
  const link = (...targets) =>
    linkVolumes(
      folders,
      targets.map((target) => ({ source, target })),
    );

  await link('/local/data', '/local/data/inner');
  await link('/local/data');
  expect(readlinkSync(path.join(folders.local, 'data'))).toBe(source);
  await expect(link('/secrets')).rejects.toThrow('another destination');
  await expect(link('../../out')).rejects.toThrow('leads outside');
  await disk.remove('a');
  expect(readdirSync(source)).toEqual(['kept']);
});
