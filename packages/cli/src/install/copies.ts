import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, readdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { inspectNode } from '@roost/control/install/portable-node';
import { filesUnder, tarOf } from '@roost/control/install/tar-writer';
import { syncFile, syncFolder } from '@roost/shared/durable-file';
import { programEntry } from '@roost/shared/program-folder';
import { sha256Of } from '@roost/shared/sha256';
import { roostVersion } from '@roost/shared/version';
import { shellWord } from '@roost/shared/words';
import { type Host, readHostFile, removeIfEmpty, within, writeHostFile } from './host.ts';
import { launcherFile, libraryFolder, roles, signature } from './layout.ts';
import { type InstallRecord, readRecord } from './record.ts';

/** What a service runs, and the folders that must be filled first: each file's source, by its name there. */
export interface Copies extends Pick<InstallRecord, 'node' | 'program'> {
  readonly folders: ReadonlyMap<string, ReadonlyMap<string, string>>;
}

/**
 * A service runs a copy, named for its content, since the original may be in a home or a temporary folder and npm
 * may replace it at any time. The system's own Node stays where its security updates arrive.
 */
export async function planCopies(programFolder: string): Promise<Copies> {
  const files = await filesUnder(programFolder);
  const home = `${libraryFolder}/roost-${roostVersion}-${sha256Of(tarOf(files)).slice(0, 12)}`;
  const folders = new Map<string, ReadonlyMap<string, string>>();
  folders.set(home, new Map(files.map((file) => [file.path, path.join(programFolder, file.path)])));
  const inPlace = { node: process.execPath, program: `${home}/${programEntry}`, folders };
  if (/^\/(usr|nix)\//.test(process.execPath)) return inPlace;
  const node = await inspectNode(process.execPath);
  if (!node.files) return inPlace;
  const nodeHome = `${libraryFolder}/node-${node.version}-${node.arch}`;
  folders.set(nodeHome, node.files);
  return { ...inPlace, node: `${nodeHome}/bin/node` };
}

/** A folder gets its name only once it is whole and on disk. */
export async function makeCopies(host: Host, { folders }: Copies): Promise<void> {
  for (const [folder, files] of folders) {
    const target = within(host, folder);
    if (existsSync(target)) continue;
    const staged = `${target}.tmp`;
    await rm(staged, { recursive: true, force: true });
    for (const [name, source] of files) {
      const file = path.join(staged, name);
      await mkdir(path.dirname(file), { recursive: true });
      await copyFile(source, file);
      await chmod(file, name === programEntry || name === 'bin/node' ? 0o755 : 0o644);
      await syncFile(file);
    }
    await rename(staged, target);
    await syncFolder(path.dirname(target));
  }
}

/** Gives the host a `roost` command, unless it has one that we did not write, such as npm's. */
export async function keepLauncher(host: Host, record: InstallRecord | undefined): Promise<void> {
  const present = await readHostFile(host, launcherFile);
  if (present !== undefined && !present.startsWith(`#!/bin/sh\n${signature}`)) return;
  if (!record || existsSync(within(host, '/usr/bin/roost'))) return rm(within(host, launcherFile), { force: true });
  const script = `#!/bin/sh\n${signature}\nexec ${shellWord(record.node)} ${shellWord(record.program)} "$@"\n`;
  await writeHostFile(host, launcherFile, script, 0o755);
}

export async function removeUnusedCopies(host: Host): Promise<void> {
  const records = await Promise.all(roles.map((role) => readRecord(host, role)));
  const used = records.flatMap((record) => (record ? [record.node, record.program] : []));
  const folder = within(host, libraryFolder);
  for (const name of await readdir(folder).catch(() => [])) {
    const isCopy = /^(roost-\d.*-[\da-f]{12}|node-[\d.]+-\w+)(\.tmp)?$/.test(name);
    const isUsed = used.some((file) => file.startsWith(`${libraryFolder}/${name}/`));
    if (isCopy && !isUsed) await rm(path.join(folder, name), { recursive: true });
  }
  await removeIfEmpty(folder);
}
