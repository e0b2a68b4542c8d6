import type { Role } from '../config/config.ts';

/** Holds the copies of Roost and of Node that the services run, and a record of each service. */
export const libraryFolder = '/usr/local/lib/roost';
export const launcherFile = '/usr/local/bin/roost';
export const settingsFolder = '/etc/roost';
export const usersFile = '/etc/sysusers.d/roost.conf';
export const serverUser = 'roost';
export const roles: readonly Role[] = ['server', 'agent'];

/** Marks a file as ours to replace or remove. */
export const signature = '# Written by "roost install".';

export interface Layout {
  readonly unitName: string;
  readonly unitFile: string;
  /** The link that `systemctl enable` makes. */
  readonly bootLink: string;
  readonly environmentFile: string;
  readonly recordFile: string;
  readonly defaultDataDir: string;
}

export function layoutOf(role: Role): Layout {
  const unitName = `roost-${role}.service`;
  return {
    unitName,
    unitFile: `/etc/systemd/system/${unitName}`,
    bootLink: `/etc/systemd/system/multi-user.target.wants/${unitName}`,
    environmentFile: `${settingsFolder}/${role}.env`,
    recordFile: `${libraryFolder}/${role}.json`,
    defaultDataDir: `/var/lib/roost/${role}`,
  };
}
