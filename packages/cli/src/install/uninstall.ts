import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { RoostError } from '@roost/shared/errors';
import type { Role } from '../config/config.ts';
import { inform } from '../terminal/output.ts';
import { keepLauncher, removeUnusedCopies } from './copies.ts';
import { deleteDataDir, refuseForeignFolder } from './data-dir.ts';
import { type Host, removeIfEmpty, within } from './host.ts';
import { refuseForeignUnit } from './install.ts';
import { layoutOf, roles, settingsFolder, usersFile } from './layout.ts';
import { type InstallRecord, readRecord } from './record.ts';

export interface Removal {
  /** Both, if absent. */
  readonly role: Role | undefined;
  /** Present if the data is to go too. It throws to keep everything. */
  confirmPurge?(folders: readonly string[]): Promise<void>;
}

export async function uninstall(host: Host, { role: named, confirmPurge }: Removal): Promise<void> {
  const installed = new Map<Role, InstallRecord>();
  // The agent goes first, while its server still answers.
  for (const role of roles.toReversed()) {
    const record = await readRecord(host, role);
    if (record) installed.set(role, record);
  }
  const chosen = [...installed].filter(([role]) => role === (named ?? role));
  if (chosen.length === 0) {
    throw new RoostError('not-found', `"roost install" has put no ${named ?? 'server or agent'} on this host.`, {
      hint: 'Data that an earlier uninstall kept is in /var/lib/roost, unless --data-dir named another place.',
    });
  }
  for (const [role, { dataDir }] of chosen) {
    await refuseForeignUnit(host, role);
    if (confirmPurge) await refuseForeignFolder(host, role, dataDir);
  }
  await confirmPurge?.(chosen.map(([, { dataDir }]) => within(host, dataDir)));

  for (const [role, { dataDir }] of chosen) {
    await removeService(host, role);
    if (confirmPurge) await deleteDataDir(host, role, dataDir);
    // The record goes last, so that a run that was cut short can be repeated.
    await rm(within(host, layoutOf(role).recordFile));
    installed.delete(role);
    const fate = confirmPurge ? 'and deleted' : 'and kept its data in';
    inform([`Removed ${layoutOf(role).unitName}, ${fate} ${within(host, dataDir)}.`]);
    if (role === 'agent') inform(['Any containers and tasks that it started are still running.']);
  }
  await keepLauncher(host, [...installed.values()][0]);
  await removeUnusedCopies(host);
}

async function removeService(host: Host, role: Role): Promise<void> {
  const { unitName, unitFile, bootLink, environmentFile } = layoutOf(role);
  if (host.isLive && existsSync(within(host, unitFile))) await host.run('systemctl', 'disable', '--now', unitName);
  for (const file of [bootLink, unitFile, environmentFile, ...(role === 'server' ? [usersFile] : [])]) {
    await rm(within(host, file), { force: true });
  }
  await removeIfEmpty(within(host, settingsFolder));
  if (!host.isLive) return;
  await host.run('systemctl', 'daemon-reload');
  // It fails unless the unit had failed, in which case systemd would go on listing it.
  await Promise.allSettled([host.run('systemctl', 'reset-failed', unitName)]);
}
