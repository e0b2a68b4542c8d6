import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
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

test('a user who does not exist is named', async () => {
  const making = diskFolders(scratchFolder()).make(randomUUID(), [{ task: 'web', hostUser: 'no-such-user' }]);
  await expect(making).rejects.toThrow('the user "no-such-user": that user must exist');
});
