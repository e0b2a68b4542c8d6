import { existsSync } from 'node:fs';
import { readFile, statfs } from 'node:fs/promises';
import os from 'node:os';
import { readMachineId } from '@roost/shared/machine-id';
import type { Resources } from '@roost/shared/node';
import si from 'systeminformation';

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
  const [cpu, memory, disk, release] = await Promise.all([si.cpu(), si.mem(), statfs(dataDir), readOsRelease()]);
  const cores = cpu.cores || os.availableParallelism();
  // Without a maximum the kernel does not scale the clock, so its reading is steady but for calibration at boot.
  const coreMhz = Math.round(cpu.speedMax * 1000) || Math.round((await readClockMhz()) / 100) * 100 || assumedCoreMhz;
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
    'cpu.modelname': os.cpus()[0]?.model.trim() || `${cpu.manufacturer} ${cpu.brand}`.trim(),
    'cpu.numcores': String(cores),
    'cpu.reservablecores': String(cores),
    'cpu.frequency': String(coreMhz),
    'memory.totalbytes': String(memory.total),
    'unique.hostname': os.hostname(),
    'unique.storage.bytestotal': String(diskBytes),
  };
  const total = { cpuMhz: cores * coreMhz, memoryMiB: Math.floor(memory.total / bytesPerMiB) };
  return { attributes, total, diskMiB: Math.floor(diskBytes / bytesPerMiB), machineId: await readMachineId() };
}

/** systeminformation's `osInfo` would do, but it runs `hostname -f`, which can wait on DNS. */
async function readOsRelease(): Promise<Map<string | undefined, string | undefined>> {
  const lines = (await readIfPresent('/etc/os-release')).matchAll(/^(\w+)=["']?([^"'\n]*)/gm);
  return new Map([...lines].map(([, name, value]) => [name, value]));
}

async function readClockMhz(): Promise<number> {
  return Number(/^cpu MHz\s*:\s*([\d.]+)/m.exec(await readIfPresent('/proc/cpuinfo'))?.[1] ?? 0);
}

function readIfPresent(file: string): Promise<string> {
  return readFile(file, 'utf8').catch(() => '');
}
