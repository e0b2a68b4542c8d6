import { mkdir, rm, symlink } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import { leavePointer } from '../client/local-server.ts';
import type { Config, Role } from '../config/config.ts';
import { configFrom } from '../daemon/flags.ts';
import { inform, print } from '../terminal/output.ts';
import { reportNotices } from '../terminal/problems.ts';
import { keepLauncher, makeCopies, planCopies, removeUnusedCopies } from './copies.ts';
import { makeDataDir, refuseForeignFolder, usualDataDir } from './data-dir.ts';
import { hasVariable, setVariables, type Variables } from './environment-file.ts';
import { type Host, readHostFile, within, writeHostFile } from './host.ts';
import { type KeptFlags, wordsOf } from './kept-flags.ts';
import { layoutOf, signature } from './layout.ts';
import { type InstallRecord, readRecord, writeRecord } from './record.ts';
import { addServerUser, refuseOutOfReach } from './server-user.ts';
import { startService } from './start.ts';
import { type Service, unitOf } from './unit.ts';

/** What differs between a server and an agent. */
export interface Daemon {
  readonly role: Role;
  readonly tokenVariable: string;
  /** Further variables that the service takes over from this process. */
  readonly inherits: readonly string[];
  /** Throws for settings that the daemon would refuse. */
  needs(settings: Settings): Promise<Omit<Service, 'role' | 'command' | 'dataDir'>>;
  /** What to tell the user once it works. Nothing until then. */
  greeting(dataFolder: string): Promise<readonly string[] | undefined>;
}

export interface Settings {
  readonly flags: KeptFlags;
  readonly config: Config;
  /** The data directory, as this process reaches it. */
  readonly dataFolder: string;
  readonly token: string | undefined;
  /** An earlier install has stored one. */
  readonly hasStoredToken: boolean;
}

export interface Order {
  readonly flags: KeptFlags;
  readonly token: string | undefined;
  readonly programFolder: string;
  readonly isOnlyPrinting: boolean;
}

/** Checks everything before it changes anything. A second run keeps each flag that it is not given again. */
export async function install(host: Host, daemon: Daemon, order: Order): Promise<void> {
  const { role } = daemon;
  const layout = layoutOf(role);
  const earlier = await readRecord(host, role);
  const flags = { ...earlier?.flags, ...order.flags };
  const config = await configFrom(
    flags.config?.map((file) => within(host, file)),
    role,
  );
  const dataDir = path.resolve(flags.dataDir?.at(-1) ?? (config.dataDir || (await usualDataDir(host, role))));
  const dataFolder = within(host, dataDir);
  await refuseForeignFolder(host, role, dataDir);
  const hasStoredToken = await hasVariable(host, layout.environmentFile, daemon.tokenVariable);
  const needs = await daemon.needs({ flags, config, dataFolder, token: order.token, hasStoredToken });
  const copies = await planCopies(order.programFolder);
  const record: InstallRecord = { flags, dataDir, node: copies.node, program: copies.program };
  const command = [record.node, record.program, role, ...wordsOf({ ...flags, dataDir: [dataDir] })];
  const reads = [...needs.reads, record.node];
  const unit = unitOf({ ...needs, reads, role, command, dataDir });
  if (order.isOnlyPrinting) return print(unit.trimEnd().split('\n'));
  if (role === 'server') await refuseOutOfReach(host, dataDir, reads);
  await refuseForeignUnit(host, role);

  const inherited: Variables = Object.fromEntries(daemon.inherits.map((name) => [name, process.env[name]]));
  await makeCopies(host, copies);
  await writeRecord(host, role, record);
  await setVariables(host, layout.environmentFile, { ...inherited, [daemon.tokenVariable]: order.token });
  if (role === 'server') await addServerUser(host);
  if (!(await makeDataDir(host, role, dataDir))) {
    const message = `${layout.defaultDataDir} holds other data, which the CLI may find in place of this ${role}'s.`;
    reportNotices([{ message, hint: 'Move it away, and run this again.' }]);
  }
  // A server that root once started by hand would otherwise come first.
  if (host.isLive && role === 'server') await leavePointer(role, dataDir, { HOME: os.userInfo().homedir });
  await writeHostFile(host, layout.unitFile, unit);
  await keepLauncher(host, record);
  inform([`Installed ${within(host, layout.unitFile)}, with its data in ${dataFolder}.`]);

  if (host.isLive) print(await startService(host, layout.unitName, () => daemon.greeting(dataFolder)));
  else await enableOffline(host, role);
  await removeUnusedCopies(host);
}

export async function refuseForeignUnit(host: Host, role: Role): Promise<void> {
  const { unitFile } = layoutOf(role);
  const present = await readHostFile(host, unitFile);
  if (present === undefined || present.trimStart().startsWith(signature)) return;
  throw new RoostError('conflict', `${within(host, unitFile)} is masked, or was not written by "roost install".`, {
    hint: 'Nothing was changed. Move it away, and run this again.',
  });
}

async function enableOffline(host: Host, role: Role): Promise<void> {
  const { unitFile, bootLink } = layoutOf(role);
  const link = within(host, bootLink);
  await mkdir(path.dirname(link), { recursive: true });
  await rm(link, { force: true });
  await symlink(unitFile, link);
  inform(['Nothing was started. systemd starts it when that system boots.']);
}
