import { existsSync } from 'node:fs';
import { lstat, mkdir, readdir, readlink, rm, symlink } from 'node:fs/promises';
import path from 'node:path';
import { fileProblemOf } from '@roost/shared/disk-fault';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Role } from '../config/config.ts';
import { type Host, removeIfEmpty, within } from './host.ts';
import { layoutOf } from './layout.ts';

/** The default place, or the one that an earlier install has linked it to. */
export async function usualDataDir(host: Host, role: Role): Promise<string> {
  const { defaultDataDir } = layoutOf(role);
  const linked = await readlink(within(host, defaultDataDir)).catch(() => defaultDataDir);
  return path.resolve(path.dirname(defaultDataDir), linked);
}

/** The server's user comes to own all that is in it, and a purge deletes it all, so it must hold nothing else. */
export async function refuseForeignFolder(host: Host, role: Role, dataDir: string): Promise<void> {
  const folder = within(host, dataDir);
  const hint = `Give --data-dir a folder of its own, such as ${path.join(dataDir, `roost-${role}`)}.`;
  const names: string[] = await readdir(folder).catch((cause) => {
    if (systemCodeOf(cause) === 'ENOENT') return [];
    throw new RoostError('invalid', `Cannot use ${folder} as the data directory: ${fileProblemOf(cause)}.`, { cause });
  });
  const marks = role === 'server' ? ['ca-key.pem', 'ca.pem', 'membership.json'] : ['identity.json'];
  const isNew = names.every((name) => ['lost+found', 'lock', 'archives'].includes(name));
  if (isNew || marks.some((name) => names.includes(name))) return;
  throw new RoostError('invalid', `${folder} has files that are not a Roost ${role}'s.`, { hint });
}

/** Returns whether the CLI on that host, which looks in the default place, will find it. */
export async function makeDataDir(host: Host, role: Role, dataDir: string): Promise<boolean> {
  await mkdir(within(host, dataDir), { recursive: true, mode: 0o711 });
  const { defaultDataDir } = layoutOf(role);
  if (dataDir === defaultDataDir) return true;
  const link = within(host, defaultDataDir);
  if (await isLink(link)) await rm(link);
  await removeIfEmpty(link);
  if (existsSync(link)) return false;
  await mkdir(path.dirname(link), { recursive: true, mode: 0o711 });
  await symlink(dataDir, link);
  return true;
}

/** Empties it first, since it may be a mount point. */
export async function deleteDataDir(host: Host, role: Role, dataDir: string): Promise<void> {
  const folder = within(host, dataDir);
  for (const name of await readdir(folder).catch(() => [])) await rm(path.join(folder, name), { recursive: true });
  await removeIfEmpty(folder);
  const link = within(host, layoutOf(role).defaultDataDir);
  if (await isLink(link)) await rm(link);
  await removeIfEmpty(path.dirname(link));
}

async function isLink(file: string): Promise<boolean> {
  return (await lstat(file).catch(() => undefined))?.isSymbolicLink() ?? false;
}
