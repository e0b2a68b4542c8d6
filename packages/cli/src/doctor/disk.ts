import { constants, existsSync } from 'node:fs';
import { access, readdir, stat, statfs } from 'node:fs/promises';
import path from 'node:path';
import { diskFaultOf, fileProblemOf } from '@roost/shared/disk-fault';
import { shellWord } from '@roost/shared/words';
import { formatBytes } from '../views/bytes.ts';
import { type Finding, ok, problem, warning } from './finding.ts';
import { checkStored } from './stored.ts';
import type { Daemon } from './subject.ts';

export interface Room {
  readonly freeBytes: number;
  readonly totalBytes: number;
  /** Absent where the file system has no fixed number. */
  readonly freeInodes: number | undefined;
}

const mib = 1024 * 1024;
const memoryFileSystems = [0x01021994, 0x858458f6];
const secretFile = /\.(token|key)$|-key\.pem$|^(identity|state|lookups|membership)\.json$/;

export async function checkDisk(daemon: Daemon): Promise<Finding[]> {
  const { dataDir, role, standing } = daemon;
  const folder = nearestExisting(dataDir);
  if (!(await stat(folder)).isDirectory()) return [problem(`${folder} is not a folder.`, 'Give another --data-dir.')];
  const findings = [await checkRoom(folder)];
  if (memoryFileSystems.includes((await statfs(folder)).type)) {
    findings.push(warning(`${dataDir} is in memory, so a reboot loses it.`, 'Give --data-dir a folder on a disk.'));
  }
  try {
    await access(folder, constants.R_OK | constants.W_OK);
  } catch (error) {
    const fix = diskFaultOf(error)?.fix ?? `Run this as the ${role}'s user, as with sudo, or give another --data-dir.`;
    return [...findings, problem(`Cannot write to ${folder}: ${fileProblemOf(error)}.`, fix)];
  }
  return standing === 'new' ? findings : [...findings, ...(await checkModes(dataDir)), await checkStored(daemon)];
}

export async function checkRoom(folder: string): Promise<Finding> {
  const { bavail, blocks, bsize, ffree, files } = await statfs(folder);
  const freeInodes = files > 0 ? ffree : undefined;
  return judgeRoom(folder, { freeBytes: bavail * bsize, totalBytes: blocks * bsize, freeInodes });
}

export function judgeRoom(folder: string, { freeBytes, totalBytes, freeInodes = Infinity }: Room): Finding {
  const word = shellWord(folder);
  if (freeInodes < 1000) {
    const fix = `Delete small files. To find them: du --inodes -x ${word} | sort -n | tail`;
    return problem(`The disk of ${folder} has room for only ${freeInodes} more files.`, fix);
  }
  const message = `The disk of ${folder} has ${formatBytes(freeBytes)} free of ${formatBytes(totalBytes)}.`;
  const fix = 'Free some room. Images that nothing uses go with: docker image prune -a';
  if (freeBytes < 64 * mib) return problem(message, fix);
  // On a large disk a twentieth is plenty, and on a small one it is not enough for one image.
  const isLow = freeBytes < Math.min(Math.max(512 * mib, totalBytes / 20), 5120 * mib);
  return isLow ? warning(message, fix) : ok(message);
}

async function checkModes(dataDir: string): Promise<Finding[]> {
  const files = (await readdir(dataDir))
    .filter((name) => secretFile.test(name))
    .map((name) => path.join(dataDir, name));
  const modes = await Promise.all(files.map(async (file) => (await stat(file)).mode));
  const loose = files.filter((_, index) => (modes[index] ?? 0) & 0o077);
  if (loose.length === 0) return [];
  return [
    warning(`Other users can use the secrets in ${loose.join(', ')}.`, `chmod 600 ${loose.map(shellWord).join(' ')}`),
  ];
}

function nearestExisting(file: string): string {
  return existsSync(file) ? file : nearestExisting(path.dirname(file));
}
