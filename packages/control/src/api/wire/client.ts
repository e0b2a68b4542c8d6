import type { FileFacts, HostUsage, TaskUsage } from '@roost/shared/stream-answers';
import type { WireAllocationUsage, WireFileInfo, WireHostUsage, WireTaskUsage } from '@roost/shared/wire/client';
import type { Node } from '../../state/records.ts';
import { nanoseconds } from './stamps.ts';

/** Go's letters, by the bits of a mode that give the file's type. */
const typeLetters: Readonly<Record<number, string>> = { 1: 'p', 2: 'Dc', 4: 'd', 6: 'D', 10: 'L', 12: 'S' };

export function wireFileInfo({ name, mode, sizeBytes, modifiedAtMs }: FileFacts): WireFileInfo {
  const type = typeLetters[(mode >> 12) & 15] ?? '-';
  const rights = [...'rwxrwxrwx'].map((letter, at) => (mode & (0o400 >> at) ? letter : '-')).join('');
  // A task may stamp a file with any time, and Go reads only years of four digits.
  const ModTime = new Date(Math.min(Math.max(0, modifiedAtMs), Date.UTC(9999, 0))).toISOString();
  return { Name: name, IsDir: type === 'd', Size: sizeBytes, FileMode: type + rights, ModTime };
}

export function wireAllocationUsage(usages: readonly TaskUsage[], node: Node, nowMs: number): WireAllocationUsage {
  const tasks = usages.map((usage) => [usage.task, wireSum([usage], node, nowMs)]);
  return { ...wireSum(usages, node, nowMs), Tasks: Object.fromEntries(tasks) };
}

function wireSum(usages: readonly TaskUsage[], node: Node, nowMs: number): WireTaskUsage {
  const sum = (of: (usage: TaskUsage) => number | undefined): number =>
    usages.reduce((total, usage) => total + (of(usage) ?? 0), 0);
  const hasCgroup = usages.some(({ cgroup }) => cgroup);
  const Percent = sum(({ userPercent, systemPercent }) => userPercent + systemPercent);
  return {
    ResourceUsage: {
      MemoryStats: {
        RSS: sum(({ residentBytes }) => residentBytes),
        Cache: sum(({ cgroup }) => cgroup?.cacheBytes),
        Usage: sum(({ cgroup, residentBytes }) => cgroup?.usedBytes ?? residentBytes),
        Measured: hasCgroup ? ['RSS', 'Cache', 'Usage'] : ['RSS'],
      },
      CpuStats: {
        Percent,
        UserMode: sum(({ userPercent }) => userPercent),
        SystemMode: sum(({ systemPercent }) => systemPercent),
        TotalTicks: megahertzOf(Percent, node),
        ThrottledPeriods: sum(({ cgroup }) => cgroup?.throttledPeriods),
        ThrottledTime: Math.round(sum(({ cgroup }) => cgroup?.throttledMs) * 1e6),
        Measured: [
          'Percent',
          'User Mode',
          'System Mode',
          ...(hasCgroup ? ['Throttled Periods', 'Throttled Time'] : []),
        ],
      },
    },
    Timestamp: nanoseconds(nowMs),
  };
}

export function wireHostUsage({ cores, memory, disk, uptimeMs }: HostUsage, node: Node, nowMs: number): WireHostUsage {
  const CPU = cores.map(({ userPercent: User, systemPercent: System }, index) => ({
    CPU: `cpu${index}`,
    User,
    System,
    Total: User + System,
    Idle: 100 - User - System,
  }));
  const busyPercent = CPU.reduce((sum, { Total }) => sum + Total, 0);
  const AllocDirStats = {
    Device: disk.device,
    Mountpoint: disk.mountPoint,
    Size: disk.sizeBytes,
    Used: disk.usedBytes,
    Available: disk.availableBytes,
    UsedPercent: (disk.usedBytes / (disk.usedBytes + disk.availableBytes || 1)) * 100,
    InodesUsedPercent: disk.inodesUsedPercent,
  };
  const { totalBytes: Total, availableBytes: Available, freeBytes: Free } = memory;
  return {
    Memory: { Total, Available, Used: Total - Available, Free },
    CPU,
    CPUTicksConsumed: megahertzOf(busyPercent, node),
    // Nomad's CLI looks for the disk that this attribute names.
    DiskStats: [{ ...AllocDirStats, Device: node.attributes['unique.storage.volume'] ?? disk.device }],
    AllocDirStats,
    Uptime: Math.floor(uptimeMs / 1000),
    Timestamp: nanoseconds(nowMs),
  };
}

/** Half a core of a node with 4 cores and 8000 MHz is 1000 MHz. */
function megahertzOf(percent: number, { total, attributes }: Node): number {
  return (percent / 100) * (total.cpuMhz / (Number(attributes['cpu.numcores']) || 1));
}
