import { readFile, realpath } from 'node:fs/promises';
import path from 'node:path';
import type { Clock } from '@roost/shared/clock';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { HostUpdateSettings } from '../../settings.ts';
import type { Journal } from './journal.ts';
import { RootFolder } from './root-folder.ts';
import { Shell } from './shell.ts';

/** Everything through which an update acts on a host. */
export interface Host {
  readonly files: RootFolder;
  readonly shell: Shell;
  readonly journal: Journal;
  readonly settings: HostUpdateSettings;
  readonly clock: Clock;
  readonly signal: AbortSignal;
}

export async function openHost(folder: string, parts: Omit<Host, 'files' | 'shell'>): Promise<Host> {
  const { settings, journal, clock, signal } = parts;
  const root = await realpath(settings.root ?? '/').catch((error: unknown) => {
    throw new RoostError('invalid', `Cannot use the root folder: ${messageOf(error)}.`, {
      hint: `Create it, or change ${settingNamed('root')}.`,
    });
  });
  const recorded = journal.current();
  const hasRecords = recorded.work || recorded.originals.paths.length + recorded.originals.units.length > 0;
  if (hasRecords && recorded.root !== root) {
    throw new RoostError('conflict', `Earlier updates were made under ${recorded.root}, not under ${root}.`, {
      hint: `Put back ${settingNamed('root')}, or stop the agent and delete ${folder} to forget their backups.`,
    });
  }
  const files = new RootFolder(root, path.join(folder, 'contents'));
  return { ...parts, files, shell: new Shell(root, journal, clock, signal) };
}

/** The defaults act on the running system, so they hold only when that is what the root folder is. */
export function commandFor(purpose: 'reboot' | 'systemctl', { settings, files }: Host): string {
  const given = purpose === 'reboot' ? settings.rebootCommand : settings.systemctlCommand;
  if (given !== undefined) return given;
  if (files.root === '/') return purpose === 'reboot' ? 'systemctl reboot' : 'systemctl';
  throw new RoostError('invalid', `With the root folder ${files.root} there is no default ${purpose} command.`, {
    hint: `Set ${settingNamed(`${purpose}_command`)}.`,
  });
}

export async function bootIdOf({ settings }: Host): Promise<string> {
  return (await readFile(settings.bootIdFile ?? '/proc/sys/kernel/random/boot_id', 'utf8')).trim();
}

export function settingNamed(name: string): string {
  return `client { host_updates { ${name} } } in the agent's config`;
}
