import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../testing/scratch-folder.ts';
import { launchIn, never } from '../testing/tasks.ts';
import { execBeside } from './exec.ts';
import { identify } from './processes.ts';

const taskOf = () => launchIn(scratchFolder(), { driver: 'raw_exec', command: 'true' }, { env: { A: 'a b' } });

test("a command gets the task's environment, and ends though it leaves a child and prints too much", async () => {
  const script = 'sleep 600 & echo "$A"; head -c 100000 /dev/zero; exit 2';
  const { exitCode, output } = await execBeside(taskOf(), ['sh', '-c', script], never);
  expect([exitCode, output.slice(0, 4), output.length]).toEqual([2, 'a b\n', 4096]);
});

test('a command that is given up on is killed, with its children', async () => {
  const task = taskOf();
  const timeout = new AbortController();
  const running = execBeside(task, ['sh', '-c', 'sleep 600 & echo $! >pid; wait'], timeout.signal);
  const childPid = () => Number(readFileSync(path.join(task.folders.task, 'pid'), 'utf8'));
  await expect.poll(childPid).toBeGreaterThan(1);
  timeout.abort(new Error('late'));
  await expect(running).rejects.toThrow('late');
  await expect.poll(() => identify(childPid())).toBeUndefined();
});
