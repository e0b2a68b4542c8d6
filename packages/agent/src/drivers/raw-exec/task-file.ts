import { readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { writeDurably } from '@roost/shared/durable-file';
import * as v from 'valibot';
import type { TaskRef } from '../driver.ts';
import { taskKeyOf } from '../task-key.ts';

const taskFileName = 'task.json';
const taskFileSchema = v.pipe(v.string(), v.parseJson(), v.object({ allocationId: v.string(), task: v.string() }));

/** Whose folder this is. Nothing if the file is missing or damaged, which the folder's name gives away. */
export async function readTaskFile(folder: string): Promise<TaskRef | undefined> {
  const text = await readFile(path.join(folder, taskFileName), 'utf8').catch(() => undefined);
  const task = v.safeParse(taskFileSchema, text);
  return task.success && taskKeyOf(task.output) === path.basename(folder) ? task.output : undefined;
}

export async function keepTaskFile(folder: string, { allocationId, task }: TaskRef): Promise<void> {
  if (await readTaskFile(folder)) return;
  const file = path.join(folder, taskFileName);
  await rm(file, { recursive: true, force: true });
  await writeDurably(file, JSON.stringify({ format: 1, allocationId, task }));
}
