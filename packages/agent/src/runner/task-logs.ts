import { DriverUnavailable, type LogOptions } from '../drivers/driver.ts';
import type { TaskRunner } from './task-runner.ts';

/** A task's output. Following waits for its first start, carries on across restarts, and ends once it is over. */
export async function* taskLogs(task: TaskRunner, options: LogOptions, signal: AbortSignal): AsyncIterable<Uint8Array> {
  const { source, origin, offsetBytes } = options;
  if (!options.follow) {
    if (task.record.run) yield* task.driver.logs(task.ref, options, signal);
    return;
  }

  const readFrom = (position: number, follow: boolean): AsyncIterable<Uint8Array> =>
    task.driver.logs(task.ref, { source, follow, origin: 'start', offsetBytes: position }, signal);
  const measure = async (): Promise<number> => {
    let bytes = 0;
    if (task.record.run) for await (const chunk of readFrom(0, false)) bytes += chunk.length;
    return bytes;
  };

  // A driver's stream ends at each exit, and only a position from the start says where the next one should begin.
  let position = origin === 'start' ? offsetBytes : Math.max(0, (await measure()) - offsetBytes);
  while (!task.isRemoved) {
    const { looks, record } = task;
    const isOver = record.isStopped || record.isDone;
    try {
      for await (const chunk of record.run ? readFrom(position, !isOver) : []) {
        position += chunk.length;
        yield chunk;
      }
      if (isOver) return;
      // Rotation drops the oldest output, and a container that is made again starts with none.
      position = Math.min(position, await measure());
    } catch (error) {
      if (!(error instanceof DriverUnavailable) || isOver) throw error;
    }
    if (task.looks === looks) await task.nextLook(signal);
  }
}
