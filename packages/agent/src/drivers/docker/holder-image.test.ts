import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../testing/scratch-folder.ts';
import { holderArchive } from './holder-image.ts';

test.runIf(process.platform === 'linux')('the holder sleeps until SIGTERM, and then exits cleanly', async () => {
  const cwd = scratchFolder();
  execFileSync('tar', ['-x'], { cwd, input: holderArchive(process.arch === 'x64' ? 'amd64' : process.arch) });
  const holder = spawn(path.join(cwd, 'hold'));
  onTestFinished(() => void holder.kill('SIGKILL'));
  await expect.poll(() => readFileSync(`/proc/${holder.pid}/stat`, 'utf8')).toContain('(hold) S');
  holder.kill('SIGTERM');
  expect(await once(holder, 'exit')).toEqual([0, null]);
});

test('another architecture is named', () => {
  expect(() => holderArchive('riscv64')).toThrow('this is riscv64');
});
