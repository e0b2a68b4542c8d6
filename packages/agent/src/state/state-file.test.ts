import { randomUUID } from 'node:crypto';
import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, test } from 'vitest';
import { newTaskRecord } from '../runner/task-history.ts';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { StateFile } from './state-file.ts';

test('a reboot is noticed even by a task that was waiting to restart', async () => {
  const folder = scratchFolder();
  const open = (bootId: string) => StateFile.open(folder, new FakeClock(), createLogger('test', 'silent'), bootId);
  const task = { ...newTaskRecord('web', 'docker'), run: { startedAtMs: 1, finishedAtMs: 2 } };
  await (await open('first')).save({ allocations: [{ id: randomUUID(), tasks: [task] }] });

  expect((await open('first')).initial.allocations[0]?.tasks).toEqual([task]);
  expect((await open('second')).initial.allocations[0]?.tasks).toEqual([{ ...task, wasInterrupted: true }]);
});
