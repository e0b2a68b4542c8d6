import { chmodSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { never } from '../testing/tasks.ts';
import { mockedDocker } from './testing/mock-engine.ts';

const mounting = (mount: object) => ({
  isPlain: true,
  mounts: [{ type: 'volume', source: 'data', target: '/data', isReadOnly: false, ...mount }],
});
const modeOf = (...parts: string[]) => statSync(path.join(...parts)).mode & 0o7777;

test('a lasting folder is made for any user, and outlives its task', async () => {
  const { root, driver, launchOf, container } = await mockedDocker();
  const task = launchOf(mounting({ type: 'folder', subPath: 'a/b' }));
  await driver.start(task, never);
  const folder = path.join(root, 'volumes/data/a/b');
  expect(container().HostConfig.Binds).toEqual([`${folder}:/data:rw`]);
  await driver.remove(task, never);
  expect([modeOf(folder), modeOf(root, 'volumes')]).toEqual([0o777, 0o700]);
});

test.each(['1.41', '1.45'])('a sub-path of a volume is made and mounted on API %s', async (ApiVersion) => {
  const { engine, driver, launchOf, container } = await mockedDocker((each) =>
    Object.assign(each.version, { ApiVersion }),
  );
  await driver.start(launchOf(mounting({ subPath: './pg/' })), never);
  const folder = path.join(engine.volumes.get('data').Mountpoint, 'pg');
  expect(modeOf(folder)).toBe(0o777);
  expect(container().HostConfig).toMatchObject(
    ApiVersion === '1.41'
      ? { Mounts: [], Binds: [`${folder}:/data:rw`] }
      : { Mounts: [{ Source: 'data', VolumeOptions: { Subpath: 'pg' } }] },
  );
});

test('a sub-path that has become a link is refused at the next start', async () => {
  const { root, engine, driver, launchOf, container } = await mockedDocker();
  const task = launchOf(mounting({ subPath: 'a/b' }));
  await driver.create(task, never);
  const folder = path.join(engine.volumes.get('data').Mountpoint, 'a');
  rmSync(folder, { recursive: true });
  symlinkSync(root, folder);
  await expect(driver.start(task, never)).rejects.toThrow('"a" is a link');
  expect(container().State.Running).toBe(false);
});

test.each([
  [{ mustExist: true }, 'The external volume "data" does not exist'],
  [{ subPath: 'a/../..' }, 'must be relative'],
  [{ subPath: 'a', driver: { name: 'local', options: { type: 'nfs', device: ':/a' } } }, 'not on a local disk'],
  [{ type: 'folder', source: '../state' }, '../state'],
])('%j is refused', async (mount, words) => {
  const { driver, launchOf } = await mockedDocker();
  await expect(driver.create(launchOf(mounting(mount)), never)).rejects.toThrow(words);
});

test('only a new volume gets the mode', async () => {
  const { engine, driver, launchOf } = await mockedDocker();
  chmodSync(engine.makeVolume({ Name: 'old' }).Mountpoint, 0o700);
  for (const source of ['old', 'new']) await driver.start(launchOf(mounting({ source, mode: 0o777 })), never);
  expect([...engine.volumes.values()].map(({ Mountpoint }) => modeOf(Mountpoint))).toEqual([0o700, 0o777]);
});

test("a volume's files become the group's, and what a link leads to does not", async () => {
  const { root, engine, driver, launchOf } = await mockedDocker();
  const { Mountpoint } = engine.makeVolume({ Name: 'data' });
  const [inside, outside] = [path.join(Mountpoint, 'a/file'), path.join(root, 'outside')];
  mkdirSync(path.dirname(inside), { mode: 0o700 });
  for (const file of [inside, outside]) writeFileSync(file, '', { mode: 0o600 });
  symlinkSync(outside, path.join(Mountpoint, 'link'));
  const ownerGid = process.getuid() === 0 ? 2000 : process.getgid();
  await driver.start(launchOf(mounting({ ownerGid })), never);
  expect([modeOf(Mountpoint, 'a'), modeOf(inside), modeOf(outside)]).toEqual([0o2770, 0o660, 0o600]);
  expect(statSync(inside).gid).toBe(ownerGid);
});

test('a missing host file is made once, and a host path that must exist is left to the engine to refuse', async () => {
  const { root, driver, launchOf, container } = await mockedDocker();
  const source = path.join(root, 'etc/acme.json');
  await driver.create(launchOf(mounting({ type: 'bind', source, mustExist: true })), never);
  expect(container().HostConfig.Mounts).toMatchObject([{ Type: 'bind', Source: source }]);
  const task = launchOf(mounting({ type: 'bind', source, creates: 'file' }));
  await driver.create(task, never);
  writeFileSync(source, 'kept', { flag: 'r+' });
  await driver.start(task, never);
  expect(readFileSync(source, 'utf8')).toBe('kept');
});
