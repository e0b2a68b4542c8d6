import { type FSWatcher, watch } from 'node:fs';
import type { Clock } from '@roost/shared/clock';

/** Calls back when a file in the folder changes. Returns nothing if the folder is gone or inotify has run out. */
export function watchFolder(folder: string, onChange: () => void): FSWatcher | undefined {
  try {
    return watch(folder, onChange).on('error', onChange);
  } catch {
    return undefined;
  }
}

/** Watches can fail, and a killed supervisor writes nothing, so whoever waits also looks again this often. */
const lookAgainMs = 1000;

/** Yields at once, and then after each change in the folders, also one made while the consumer was busy. */
export async function* changesIn(folders: readonly string[], clock: Clock, signal: AbortSignal): AsyncGenerator<void> {
  let wake = (): void => {};
  const onChange = (): void => wake();
  const watchers = folders.map((folder) => watchFolder(folder, onChange));
  signal.addEventListener('abort', onChange);
  try {
    for (;;) {
      signal.throwIfAborted();
      const changed = new Promise<void>((resolve) => {
        wake = resolve;
      });
      yield;
      const cancel = clock.after(lookAgainMs, onChange);
      await changed;
      cancel();
    }
  } finally {
    signal.removeEventListener('abort', onChange);
    for (const watcher of watchers) watcher?.close();
  }
}
