import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { systemClock } from '@roost/shared/clock';
import type { HostContent, HostOrder, HostReport, HostUnit } from '@roost/shared/host-update';
import { createLogger } from '@roost/shared/log';
import { expect, onTestFinished } from 'vitest';
import { type Journal, openJournal } from '../host/updates/journal.ts';
import { Updater, type UpdaterOptions } from '../host/updates/updater.ts';
import type { HostUpdateSettings } from '../settings.ts';
import { scratchFolder } from './scratch-folder.ts';

export const standInSystemctl = fileURLToPath(new URL('systemctl.sh', import.meta.url));

export function order(content: Partial<HostContent>, isRollback = false): HostOrder {
  const empty = { serial: 0, files: [], units: [], updates: [], verifications: [], reboot: 'never' as const };
  return { attemptId: randomUUID(), hash: 'h', content: { ...empty, ...content }, isRollback };
}

export const file = (path: string, text: string, mode = 0o644) => ({ path, contentBase64: btoa(text), mode });
export const unit = (name: string, rest: Partial<HostUnit> = {}) => ({ name, dropIns: [], restarts: false, ...rest });
export const commands = (script: string, timeoutMs = 20_000) => [{ source: '50-app', script, timeoutMs }];

/** A root folder in which app.service is enabled and runs on /etc/app.conf, and an updater to start on it. */
export function scratchHost(overrides: HostUpdateSettings = {}) {
  const base = scratchFolder();
  const [root, folder] = [path.join(base, 'root'), path.join(base, 'host')];
  const write = (name: string, text: string) => {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), text, { mode: 0o640 });
  };
  const read = (name: string) => fs.readFileSync(path.join(root, name), 'utf8');
  write('etc/app.conf', 'old');
  write('units/app.service.active', 'old');
  write('units/app.service.enabled', '');
  write('../boot_id', 'first');
  write('../log', '');
  const settings = {
    root,
    bootIdFile: path.join(base, 'boot_id'),
    rebootCommand: 'echo reboot >> ../log; echo $$ > ../boot_id',
    systemctlCommand: standInSystemctl,
    ...overrides,
  };
  const reports: HostReport[] = [];
  const describe = (name: string) => {
    const stats = fs.lstatSync(path.join(root, name));
    if (stats.isSymbolicLink()) return `-> ${fs.readlinkSync(path.join(root, name))}`;
    return stats.isFile() ? `${(stats.mode & 0o7777).toString(8)} ${read(name)}` : 'folder';
  };
  const tree = (under = 'etc'): Record<string, string> => {
    const names = fs.readdirSync(path.join(root, under)).map((name) => path.join(under, name));
    return Object.assign(
      {},
      ...names.map((name) => ({ [name]: describe(name), ...(describe(name) === 'folder' && tree(name)) })),
    );
  };
  const units = () =>
    Object.fromEntries(fs.readdirSync(path.join(root, 'units')).map((name) => [name, read(`units/${name}`)]));

  async function start(options: Partial<UpdaterOptions> = {}, wrap = (journal: Journal) => journal) {
    const onReport = (report: HostReport) => void reports.push(report);
    const all = { folder, settings, isAllowed: true, clock: systemClock, log: createLogger('test', 'silent') };
    const updater = new Updater(wrap(await openJournal(folder)), { ...all, onReport, ...options });
    onTestFinished(() => updater.close());
    return updater;
  }
  async function ending({ attemptId }: HostOrder) {
    const find = () => reports.find((report) => report.attemptId === attemptId && report.outcome !== 'pending');
    await expect.poll(find).toBeDefined();
    return find() as HostReport;
  }
  /** Each order gets a fresh updater, so whatever carries over has come through the disk. */
  async function run(given: HostOrder, options: Partial<UpdaterOptions> = {}) {
    const updater = await start(options);
    updater.follow(given);
    return ending(given).finally(() => updater.close());
  }
  const state = () => ({ ...tree(), ...units() });
  const log = () => read('../log').split('\n').filter(Boolean);
  return { base, root, folder, settings, reports, write, read, state, log, start, ending, run };
}
