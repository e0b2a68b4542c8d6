import { readFileSync } from 'node:fs';

export const maxConnections = 32_768;
/** For the store, etcd and the code that is loaded on first use. */
const spareFiles = 128;

/** How many connections this process can hold. A server that does not lead needs a second socket for each. */
export function connectionCapacity(): number {
  return Math.max(16, Math.min(maxConnections, Math.floor((openFileLimit() - spareFiles) / 2)));
}

function openFileLimit(): number {
  try {
    return Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1] ?? Infinity);
  } catch {
    // Only Linux has that file.
    return Infinity;
  }
}
