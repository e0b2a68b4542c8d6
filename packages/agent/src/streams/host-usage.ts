import { realpath, statfs } from 'node:fs/promises';
import os from 'node:os';
import type { HostUsage } from '@roost/shared/stream-answers';
import { readSystemFile } from '../host/system-file.ts';
import type { Rates } from './rates.ts';

export async function hostUsage(rates: Rates<os.CpuInfo[]>, dataDir: string, signal: AbortSignal): Promise<HostUsage> {
  const { before, after, percentOf } = await rates.measure('host', async () => os.cpus(), signal);
  const cores = after.map(({ times }, index) => {
    const earlier = before[index]?.times ?? times;
    // The kernel counts in steps of 10 ms, so a busy core can seem to do a little more than it can.
    const userPercent = Math.min(100, percentOf(earlier.user + earlier.nice, times.user + times.nice));
    const systemPercent = Math.min(100 - userPercent, percentOf(earlier.sys + earlier.irq, times.sys + times.irq));
    return { userPercent, systemPercent };
  });
  const freeKiB = /^MemFree:\s+(\d+)/m.exec(await readSystemFile('/proc/meminfo'))?.[1];
  const availableBytes = os.freemem();
  const freeBytes = freeKiB ? Number(freeKiB) * 1024 : availableBytes;
  const memory = { totalBytes: os.totalmem(), availableBytes, freeBytes };
  return { uptimeMs: os.uptime() * 1000, cores, memory, disk: await diskUnder(await realpath(dataDir)) };
}

async function diskUnder(folder: string): Promise<HostUsage['disk']> {
  const { bsize, blocks, bfree, bavail, files, ffree } = await statfs(folder);
  const mounts = (await readSystemFile('/proc/self/mounts')).split('\n').map((line) => {
    const [device = '', mountPoint = ''] = line.split(' ').map((word) => word.replaceAll('\\040', ' '));
    return { device, mountPoint };
  });
  const mount = mounts.findLast(
    ({ mountPoint }) => mountPoint && `${folder}/`.startsWith(mountPoint.replace(/\/?$/, '/')),
  );
  return {
    ...(mount ?? { device: '', mountPoint: folder }),
    sizeBytes: blocks * bsize,
    usedBytes: (blocks - bfree) * bsize,
    availableBytes: bavail * bsize,
    inodesUsedPercent: files > 0 ? ((files - ffree) / files) * 100 : 0,
  };
}
