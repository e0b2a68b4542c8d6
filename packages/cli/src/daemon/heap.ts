import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const mebibyte = 1024 * 1024;
const lookEveryMs = 5000;
/** A look that finds a smaller share of a core used counts as quiet. */
const quietShare = 0.02;
/** Work must have cost this many times the last shrinking, which so stays a small part of all CPU time. */
const leastWorkRatio = 4;
/** The pause grows with the heap, and a server of this size is on a host that can spare the difference. */
const largestHeapBytes = 64 * mebibyte;

/** An agent shares a small host with its tasks, so it trades speed for a smaller heap. */
export function preferSmallHeap(): void {
  const compilers = ['--no-turbofan', '--no-maglev', '--no-sparkplug'];
  for (const flag of ['--optimize-for-size', '--semi-space-growth-factor=1', ...compilers]) setFlagsFromString(flag);
}

export function limitHeapGrowth(): void {
  // On a host with memory to spare, V8 would let a large server's heap grow to four times what it holds.
  setFlagsFromString('--heap-growing-percent=20');
  // The scheduler makes lasting and passing objects with the same code. V8 would put them all in the old generation.
  setFlagsFromString('--no-allocation-site-pretenuring');
}

/** Gives the host back what a burst of work took, once it is over. V8 does so only in part, or minutes later. */
export function shrinkHeapAfterWork(): void {
  let shrunk = { heapBytes: 0, atCpuMs: 0, costMs: 0 };
  let lookedAtCpuMs = 0;
  const look = (): void => {
    const nowCpuMs = cpuMs();
    const isQuiet = nowCpuMs - lookedAtCpuMs < quietShare * lookEveryMs;
    lookedAtCpuMs = nowCpuMs;
    if (!isQuiet || nowCpuMs - shrunk.atCpuMs < leastWorkRatio * shrunk.costMs) return;
    if (heapBytes() < shrunk.heapBytes + mebibyte || heapBytes() > largestHeapBytes) return;
    compact();
    shrunk = { heapBytes: heapBytes(), atCpuMs: cpuMs(), costMs: cpuMs() - nowCpuMs };
  };
  setInterval(look, lookEveryMs).unref();
}

function compact(): void {
  for (const flag of ['--expose-gc', '--compact-on-every-full-gc']) setFlagsFromString(flag);
  const collect = runInNewContext('gc');
  collect();
  // This gives back the young generation's pages. On Node 20 it does no more than that, whatever its options say.
  collect({ type: 'major', flavor: 'last-resort' });
  setFlagsFromString('--no-compact-on-every-full-gc');
}

function heapBytes(): number {
  return getHeapStatistics().total_physical_size;
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
