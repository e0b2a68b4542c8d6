import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { findEtcd } from './binary.ts';

function program(script: string) {
  const file = path.join(scratchFolder(), 'etcd');
  writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return file;
}

test.each(['3.4.23', '3.4.100', '3.6.0'])('etcd %s will do', async (version) => {
  const command = program(`echo "etcd Version: ${version}"`);
  expect(await findEtcd(command)).toEqual({ command, version });
});

test.each([
  ['is not on PATH', () => 'no-such-etcd'],
  ['does not exist', () => path.join(scratchFolder(), 'etcd')],
  ['is version 3.4.9, and several servers need etcd 3.4.23', () => program('echo "etcd Version: 3.4.9"')],
  ['is not etcd', () => program('echo "etcdctl version: 3.5.0"')],
  ['does not run', () => program('exit 3')],
])('a program that %s gets the install command', async (problem, command) => {
  await expect(findEtcd(command())).rejects.toMatchObject({
    message: expect.stringContaining(problem),
    hint: expect.stringContaining('sudo apt install etcd-server'),
  });
});
