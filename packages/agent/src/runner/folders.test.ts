import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { diskFolders } from './folders.ts';

const modeOf = (folder: string) => statSync(folder).mode & 0o777;

test('every task gets a folder of its own inside its allocation, open to its container and closed to the host', async () => {
  const [root, id] = [scratchFolder(), randomUUID()];
  const folders = diskFolders(root);
  const names = ['web', '..', '../../x', 'a/b', 'a b', 'alloc', '', 'x'.repeat(400)];
  await folders.make(
    id,
    names.map((task) => ({ task, hostUser: undefined })),
  );

  const located = names.map((name) => folders.locate(id, name));
  expect(new Set(located.flatMap(({ task, alloc }) => [task, alloc])).size).toBe(names.length + 1);
  for (const { task, alloc, local, secrets } of located) {
    expect(path.dirname(task)).toBe(path.join(root, id));
    expect([alloc, local, secrets].map(modeOf)).toEqual([0o777, 0o777, 0o777]);
  }
  expect(modeOf(path.join(root, id))).toBe(0o700);
  expect(await folders.list()).toEqual([id]);
  await folders.remove(id);
  expect(await folders.list()).toEqual([]);
});

test('a sticky disk passes on whole, however often a move is repeated', async () => {
  const folders = diskFolders(scratchFolder());
  const [old, next] = [randomUUID(), randomUUID()];
  for (const id of [old, next]) await folders.make(id, [{ task: 'db', hostUser: undefined }]);
  const partsOf = (id: string) => {
    const { alloc, local, secrets } = folders.locate(id, 'db');
    return [path.join(alloc, 'data'), local, secrets];
  };
  for (const part of partsOf(old)) writeFileSync(path.join(part, 'rows'), '');

  for (const _ of [1, 2]) await folders.parkDisk(old, '["a/b"]', ['db']);
  await folders.remove(old);
  for (const _ of [1, 2]) await folders.claimDisk(next, '["a/b"]', ['db']);
  expect(partsOf(next).map((part) => readdirSync(part))).toEqual([['rows'], ['rows'], []]);
  expect(await folders.list()).toEqual([next]);
});

test("a payload is written byte for byte into the task's local folder", async () => {
  const [folders, id] = [diskFolders(scratchFolder()), randomUUID()];
  await folders.make(id, [{ task: 'web', hostUser: undefined, payload: { file: 'in/data', base64: 'AP8K' } }]);
  expect([...readFileSync(path.join(folders.locate(id, 'web').local, 'in/data'))]).toEqual([0, 255, 10]);
});

test('a user who does not exist is named', async () => {
  const making = diskFolders(scratchFolder()).make(randomUUID(), [{ task: 'web', hostUser: 'no-such-user' }]);
  await expect(making).rejects.toThrow('the user "no-such-user": that user must exist');
});
