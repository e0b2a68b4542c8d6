import { existsSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import os from 'node:os';
import { readMachineId } from '@roost/shared/machine-id';
import type { Resources } from '@roost/shared/node';
import { readSystemFile } from './system-file.ts';

/** What stays the same for as long as the host does. Free memory, free disk and the clock's speed now are left out. */
export interface HostSurvey {
  readonly attributes: Readonly<Record<string, string>>;
  readonly total: Resources;
  readonly diskMiB: number;
  readonly machineId?: string;
}

const bytesPerMiB = 1024 * 1024;
/** For boards and virtual machines that do not tell their speed. */
const assumedCoreMhz = 1000;
const goArchitectures: Readonly<Record<string, string>> = { x64: 'amd64', ia32: '386' };

export async function surveyHost(dataDir: string): Promise<HostSurvey> {
  const cpus = os.cpus();
  const cores = cpus.length || os.availableParallelism();
  const [coreMhz, disk, release] = await Promise.all([readCoreMhz(cores), statfs(dataDir), readOsRelease()]);
  const diskBytes = disk.blocks * disk.bsize;
  const attributes = {
    'kernel.name': os.platform(),
    'kernel.version': os.release(),
    'kernel.arch': os.machine(),
    'os.name': release.get('ID') ?? os.platform(),
    'os.version': release.get('VERSION_ID') ?? '',
    'os.cgroups.version': existsSync('/sys/fs/cgroup/cgroup.controllers') ? '2' : '1',
    'os.signals': Object.keys(os.constants.signals).sort().join(),
    'cpu.arch': goArchitectures[os.arch()] ?? os.arch(),
    'cpu.modelname': cpus[0]?.model.trim() ?? 'unknown',
    'cpu.numcores': String(cores),
    'cpu.reservablecores': String(cores),
    'cpu.frequency': String(coreMhz),
    'memory.totalbytes': String(os.totalmem()),
    'unique.hostname': os.hostname(),
    'unique.storage.bytestotal': String(diskBytes),
  };
  const total = { cpuMhz: cores * coreMhz, memoryMiB: Math.floor(os.totalmem() / bytesPerMiB) };
  return { attributes, total, diskMiB: Math.floor(diskBytes / bytesPerMiB), machineId: await readMachineId() };
}

async function readOsRelease(): Promise<Map<string | undefined, string | undefined>> {
  const lines = (await readSystemFile('/etc/os-release')).matchAll(/^(\w+)=["']?([^"'\n]*)/gm);
  return new Map([...lines].map(([, name, value]) => [name, value]));
}

async function readCoreMhz(cores: number): Promise<number> {
  const fileOf = (_: unknown, core: number): string => `/sys/devices/system/cpu/cpu${core}/cpufreq/cpuinfo_max_freq`;
  const maximumsKhz = await Promise.all(Array.from({ length: cores }, fileOf).map(readSystemFile));
  const fastestMhz = Math.round(Math.max(...maximumsKhz.map((text) => Number(text) || 0)) / 1000);
  // Without a maximum the kernel does not scale the clock, so its reading is steady but for calibration at boot.
  const clockMhz = Number(/^cpu MHz\s*:\s*([\d.]+)/m.exec(await readSystemFile('/proc/cpuinfo'))?.[1] ?? 0);
  return fastestMhz || Math.round(clockMhz / 100) * 100 || assumedCoreMhz;
}
