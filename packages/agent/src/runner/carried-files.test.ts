import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { assignment, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';
import { realFolders } from '../testing/real-folders.ts';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { makeBindSources } from './bind-sources.ts';
import { traitsOnHost, writeCarriedFiles } from './carried-files.ts';
import { diskFolders } from './folders.ts';

const bytes = Buffer.from([0, 255, 13, 10, 128]);
const modeOf = (file: string) => statSync(file).mode & 0o7777;
const bind = (source: string, rest = {}) => ({ type: 'bind', source, target: '/x', isReadOnly: false, ...rest });
const mounting = (...mounts: object[]) => ({ driver: 'docker', image: 'web:1', mounts });
const conf = { variable: 'conf', folder: 'local/conf', mode: 0o644, isOptional: false };

/** A fake engine and clock over real folders. */
async function onDisk(tasks: object[], patch = {}) {
  const disk = diskFolders(scratchFolder());
  const node = await fakeNode(disk);
  onTestFinished(() => node.runner.close());
  const web = assignment({ tasks: tasks.map(task), ...patch });
  const at = (name: string) => path.join(disk.locate(web.id, 'main').task, name);
  const read = (name: string) => readFileSync(at(name), 'utf8');
  const give = (items?: object) => node.desire([{ ...web, variables: items ? [{ path: 'conf', items }] : [] }]);
  const reaches = (phase: string) => expect.poll(() => node.report(web)?.phase).toBe(phase);
  const starts = (count: number) =>
    expect.poll(() => node.wait(1000).then(() => node.docker.get(web.id).starts)).toBe(count);
  return { node, web, at, read, give, reaches, starts };
}

test("carried files are there once it is prepared, and are the task's own from then on", async () => {
  const files = [
    { path: 'files/a/key.bin', contentBase64: bytes.toString('base64'), mode: 0o4750 },
    { path: 'files/notes', contentBase64: '', mode: 0o666 },
    { path: '../alloc/empty', mode: 0o750 },
  ];
  const { node, web, at, read, reaches, starts } = await onDisk([{ files }], { intent: 'prepare' });
  await node.desire([web]);
  await reaches('prepared');
  expect(readFileSync(at('files/a/key.bin'))).toEqual(bytes);
  expect(['files/a', 'files/a/key.bin', '../alloc/empty'].map(at).map(modeOf)).toEqual([0o777, 0o750, 0o750]);

  writeFileSync(at('files/notes'), 'mine');
  await node.restart();
  await node.desire([{ ...web, intent: 'run' }]);
  await reaches('running');
  rmSync(at('files/a/key.bin'));
  await node.restart({ reboots: true });
  await starts(2);
  expect([read('files/notes'), existsSync(at('files/a/key.bin'))]).toEqual(['mine', false]);
});

test.runIf(process.getuid() === 0)('files and folders get their owners', async () => {
  const { folders } = await realFolders();
  const owned = { mode: 0o700, uid: 999, gid: 998 };
  const files = [
    { ...owned, path: 'local/d' },
    { ...owned, path: 'local/d/f', contentBase64: '' },
  ];
  await writeCarriedFiles(folders, files);
  expect(files.map((file) => statSync(path.join(folders.task, file.path)))).toMatchObject([
    { uid: 999, gid: 998 },
    { uid: 999, gid: 998 },
  ]);
});

test("an agent that is not root gives everybody the owner's rights instead", async () => {
  const { folders } = await realFolders();
  const getuid = vi.spyOn(process, 'getuid').mockReturnValue(1000);
  onTestFinished(() => getuid.mockRestore());
  expect(await traitsOnHost(folders, { mode: 0o400, uid: 999 })).toEqual({ mode: 0o444 });
  expect(await traitsOnHost(folders, { mode: 0o600, uid: 1000 })).toEqual({ mode: 0o600 });
});

test("no file or bind source leaves the allocation's folder, or opens it up", async () => {
  const { folders, root, outside } = await realFolders();
  symlinkSync(outside, path.join(folders.local, 'link'));
  for (const name of ['../../x', 'local/link/x', 'local/link', '.', '..']) {
    await expect(writeCarriedFiles(folders, [{ path: name, mode: 0o777 }])).rejects.toThrow(/outside|inside/);
  }
  await makeBindSources(folders, [{ source: 'local/link/y' }, { source: path.relative(folders.task, `${outside}/z`) }]);
  expect([readdirSync(outside), modeOf(root), modeOf(folders.task)]).toEqual([[], 0o700, 0o700]);
});

test('a file that cannot be written fails the task, with its name', async () => {
  const { node, web, reaches } = await onDisk([{ files: [{ path: '../../x', contentBase64: '', mode: 0o644 }] }]);
  await node.desire([web]);
  await reaches('failed');
  expect(node.report(web).reason).toContain('could not be given its files: "../../x" leads outside');
});

test("bind sources are open to all before the create, but leave room for an earlier task's file", async () => {
  const init = {
    name: 'init',
    lifecycle: { hook: 'prestart', isSidecar: false },
    config: mounting(bind('../alloc/cache')),
  };
  const mounts = [bind('../alloc/cache/made'), bind('local/a/b'), bind('local/db', { creates: 'file' })];
  const { node, web, at, read, reaches, starts } = await onDisk([init, { config: mounting(...mounts) }]);
  await node.desire([{ ...web, intent: 'prepare' }]);
  await reaches('prepared');
  expect(['../alloc/cache', 'local/db'].map(at).map(modeOf)).toEqual([0o777, 0o666]);
  await node.desire([web]);
  await reaches('running');
  writeFileSync(at('../alloc/cache/made'), 'by init');
  await node.finish(web, 'init');
  await starts(1);
  expect([read('../alloc/cache/made'), modeOf(at('local/a/b'))]).toEqual(['by init', 0o777]);
});

test('variable files are waited for, follow their variable with no restart, and outlast an offline reboot', async () => {
  const main = { variableFiles: [conf], config: mounting(bind('local/conf/a')) };
  const { node, web, at, read, give, reaches, starts } = await onDisk([main]);
  await give();
  await expect.poll(() => node.report(web)?.reason).toContain('is waiting for the variable "conf"');
  await give({ a: 'first secret', b: 'x', 'c.base64~': bytes.toString('base64') });
  await reaches('running');
  expect([read('local/conf/a'), readFileSync(at('local/conf/c'))]).toEqual(['first secret', bytes]);

  const { ino } = statSync(at('local/conf/a'));
  writeFileSync(at('local/conf/own'), '');
  await node.restart();
  await give({ a: 'second', d: 'new' });
  await expect.poll(() => readdirSync(at('local/conf'))).toEqual(['a', 'd', 'own']);
  expect([read('local/conf/a'), statSync(at('local/conf/a')).ino]).toEqual(['second', ino]);
  expect(node.docker.get(web.id).starts).toBe(1);

  await node.restart({ reboots: true });
  await starts(2);
  await give();
  await node.restart();
  await node.runner.close();
  expect([read('local/conf/a'), read('local/conf/d')]).toEqual(['second', 'new']);
  expect(JSON.stringify(node.sent)).not.toMatch(/first secret|second/);
});

test('a named key is waited for, and an optional one that is mounted alone shows up later', async () => {
  const variableFiles = [
    { ...conf, items: [{ key: 'a', path: 'deep/a.yml', mode: 0o400 }] },
    { ...conf, items: [{ key: 'b', path: 'b' }], isOptional: true },
    { ...conf, variable: 'absent', folder: 'local/none', isOptional: true },
  ];
  const { node, web, at, read, give, reaches } = await onDisk([
    { variableFiles, config: mounting(bind('local/conf/b')) },
  ]);
  await give({ z: '' });
  await expect.poll(() => node.report(web)?.reason).toContain('the key "a" in the variable "conf"');
  await give({ a: '1' });
  await reaches('running');
  expect([modeOf(at('local/conf/deep/a.yml')), read('local/conf/b')]).toEqual([0o400, '']);
  expect(readdirSync(at('local/none'))).toEqual([]);
  const { ino } = statSync(at('local/conf/b'));
  await give({ a: '1', b: '2' });
  await expect.poll(() => read('local/conf/b')).toBe('2');
  expect(statSync(at('local/conf/b')).ino).toBe(ino);
});

test('a key that is no file name is refused, and a failed write is told and tried again', async () => {
  const { node, web, at, read, give, reaches } = await onDisk([{ variableFiles: [conf] }]);
  await give({ '../a': '1' });
  await expect.poll(() => node.report(web)?.reason).toContain('cannot make a file of the key "../a"');
  await give({ a: '1' });
  await reaches('running');
  mkdirSync(at('local/conf/b'));
  await give({ a: '1', b: '2' });
  await expect.poll(() => node.report(web)?.reason).toContain('could not be given its files');
  rmSync(at('local/conf/b'), { recursive: true });
  await node.wait(10_000);
  await expect.poll(() => node.report(web)).toMatchObject({ reason: undefined, isPassing: true });
  expect(read('local/conf/b')).toBe('2');
});
