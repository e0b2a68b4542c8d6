import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';

const refusal = (words: string) => ({ code: 1, stderr: expect.stringContaining(words) });

test('a folder is imported, backed up, moved and deleted, with its modes and links', async () => {
  const cluster = await localCluster(['a', 'b']);
  const volume = (...args: string[]) => cluster.cli('volume', ...args);
  const source = path.join(cluster.folder, 'source');
  const content = randomBytes(5_000_000);
  mkdirSync(source);
  writeFileSync(path.join(source, 'db'), content, { mode: 0o640 });
  symlinkSync('/etc/localtime', path.join(source, 'zone'));

  expect(await volume('import', '-node', 'a', 'blog_db', 'source')).toMatchObject(refusal('add -kind volume'));
  expect(await volume('import', '-node', 'a', '-kind', 'folder', 'blog_db', 'source')).toMatchObject({ code: 0 });
  expect(await volume('import', '-node', 'a', 'blog_db', 'source')).toMatchObject(refusal('already'));
  expect(await volume('export', 'blog_db', 'db.tar.gz')).toMatchObject({ code: 0 });
  expect(await volume('import', '-node', 'b', 'blog_db', 'db.tar.gz')).toMatchObject({ code: 0 });
  const moved = path.join(cluster.dataDir('b'), 'volumes/blog_db');
  expect(readFileSync(`${moved}/db`).equals(content)).toBe(true);
  expect([statSync(`${moved}/db`).mode & 0o777, readlinkSync(`${moved}/zone`)]).toEqual([0o640, '/etc/localtime']);

  expect(await volume('delete', '-yes', 'blog_db')).toMatchObject(refusal('Several nodes'));
  expect(await volume('delete', '-node', 'a', 'blog_db')).toMatchObject(refusal('add -yes'));
  expect(await volume('delete', '-node', 'a', '-yes', 'blog_db')).toMatchObject({ code: 0 });
  expect((await volume('list')).stdout).toMatch(/^Name .*\nblog_db +folder +b +-\n$/);
  expect(readdirSync(path.join(cluster.dataDir('a'), 'volumes'))).toEqual([]);
});

test('an archive that is cut short, or reaches outside, changes nothing', async () => {
  const cluster = await localCluster(['a']);
  const script = `mkdir outside one two two/link; ln -s "$PWD/outside" one/link; echo x > two/link/planted
    tar -cf link.tar -C one link; tar -rf link.tar -C two link/planted; tar -cPf up.tar -C one ../two/link/planted
    head -c 100000 /dev/urandom > one/big; tar -czf cut.tgz -C one big; truncate -s 50000 cut.tgz; echo hello > text`;
  execFileSync('sh', ['-c', script], { cwd: cluster.folder });
  for (const archive of ['link.tar', 'up.tar', 'cut.tgz', 'text']) {
    const run = await cluster.cli('volume', 'import', '-kind', 'folder', 'data', archive);
    expect(run, archive).toMatchObject(refusal('Cannot import this archive'));
  }
  expect(readdirSync(path.join(cluster.folder, 'outside'))).toEqual([]);
  expect(existsSync(path.join(cluster.dataDir('a'), 'volumes/data'))).toBe(false);
  expect(await cluster.cli('volume', 'import', '-kind', 'folder', '../x', 'one')).toMatchObject({ code: 1 });
});
