import { constants } from 'node:fs';
import { chmod, lstat, mkdir, open } from 'node:fs/promises';
import path from 'node:path';
import { isHostPath } from '@roost/shared/consent';
import type { Mount } from '@roost/shared/driver-config';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { withConfined } from '../../runner/confined-path.ts';
import { allocationFolderOf } from '../../runner/task-paths.ts';
import { lastingFolderPath } from '../../volumes/folders.ts';
import { unlessMissing } from '../missing-file.ts';
import type { DockerLaunch } from './docker-launch.ts';
import { shareWithGroup } from './group-owner.ts';
import type { Session } from './session.ts';

export interface MountContext {
  readonly session: Session;
  readonly dataDir: string;
  readonly log: Logger;
  /** Creating a container gives an empty volume the image's owner, so the group is set only after that. */
  readonly isStarting: boolean;
  readonly signal: AbortSignal;
}

interface Volume {
  readonly Driver: string;
  readonly Mountpoint: string;
  readonly Options?: Readonly<Record<string, string>> | null;
}

const subPathApi = 45;

/** Makes and checks what the mounts lead to, and gives a launch whose mounts the engine can do. Safe to repeat. */
export async function withMountSources(launch: DockerLaunch, context: MountContext): Promise<DockerLaunch> {
  if (!launch.config.mounts) return launch;
  const mounts: Mount[] = [];
  for (const mount of launch.config.mounts) mounts.push(await prepare(mount, launch, context));
  return { ...launch, config: { ...launch.config, mounts } };
}

async function prepare(written: Mount, { folders }: DockerLaunch, context: MountContext): Promise<Mount> {
  const mount = { ...written, subPath: subPathOf(written) };
  if (mount.type === 'tmpfs') return mount;
  if (mount.type === 'volume') return prepareVolume(mount, context);
  if (mount.type === 'folder') {
    const folder = lastingFolderPath(context.dataDir, mount.source);
    // The folder is open to all, since an image may run as any user. The one above keeps the host's users out.
    await mkdir(path.dirname(folder), { recursive: true, mode: 0o700 });
    if (!mount.mustExist) await make(folder, mount.subPath ? 'folder' : (mount.creates ?? 'folder'), 0o777);
    return bindInto(folder, mount, context);
  }
  const source = path.resolve(folders.task, mount.source);
  if (isHostPath(mount.source)) {
    // The engine makes a missing folder itself, and with more rights than the agent may have.
    if (mount.creates === 'file' && !mount.subPath) {
      await mkdir(path.dirname(source), { recursive: true });
      await make(source, 'file', 0o644);
    }
    return bindInto(source, { ...mount, ownerGid: undefined }, context);
  }
  if (!mount.subPath && mount.ownerGid === undefined) return mount;
  // Until its start, an earlier task may still make the source.
  if (!context.isStarting) return { ...mount, source: path.join(source, mount.subPath ?? ''), subPath: undefined };
  const root = allocationFolderOf(folders);
  const isFile = mount.creates === 'file' && !mount.subPath;
  await makeWithoutLinks(root, path.relative(root, source), isFile ? 'file' : 'folder');
  return bindInto(source, mount, context);
}

async function prepareVolume(mount: Mount, context: MountContext): Promise<Mount> {
  const { source: Name, subPath, ownerGid, mode, mustExist, driver, labels: Labels } = mount;
  const needsFiles = subPath !== undefined || ownerGid !== undefined || mode !== undefined;
  if (!Name || (!mustExist && !needsFiles)) return mount;
  const { session, signal, log } = context;
  const found = await session.engine.find<Volume>({ path: `/volumes/${encodeURIComponent(Name)}` }, signal);
  if (!found && mustExist) {
    const fix = `Make it with "docker volume create ${Name}", or run the job on the node that has it.`;
    throw new RoostError('not-found', `The external volume "${Name}" does not exist on this node. ${fix}`);
  }
  if (!needsFiles) return mount;
  const body = { Name, Driver: driver?.name, DriverOpts: driver?.options, Labels };
  const volume =
    found ?? (await session.engine.call<Volume>({ method: 'POST', path: '/volumes/create', body }, signal));
  const canEngineMount = !subPath || session.apiMinor >= subPathApi;
  // Any other is mounted at its Mountpoint only while a container uses it.
  const isOnDisk = volume.Driver === 'local' && !volume.Options?.device;
  if (isOnDisk && (await lstat(volume.Mountpoint).catch(() => undefined))) {
    if (!found && mode !== undefined) await chmod(volume.Mountpoint, mode);
    const bind = await bindInto(volume.Mountpoint, mount, context);
    return canEngineMount ? mount : bind;
  }
  const why = isOnDisk
    ? "the agent cannot reach its files. Run it as root on Docker's host"
    : 'it is not on a local disk';
  if (!canEngineMount) {
    const message = `Cannot mount "${subPath}" of the volume "${Name}": ${why}. Docker 26 and later can do it themselves.`;
    throw new RoostError('unsupported', message);
  }
  if (ownerGid === undefined || mount.isReadOnly) return mount;
  const message = `Cannot give the volume "${Name}" to the group ${ownerGid}: ${why}.`;
  if (isOnDisk) throw new RoostError('forbidden', message);
  if (context.isStarting) log.warn(message);
  return mount;
}

async function bindInto(root: string, mount: Mount, { isStarting }: MountContext): Promise<Mount> {
  const { subPath = '', ownerGid, creates = 'folder', isReadOnly } = mount;
  if (subPath) await makeWithoutLinks(root, subPath, creates);
  if (isStarting && ownerGid !== undefined && !isReadOnly) await shareWithGroup(root, ownerGid);
  return { ...mount, type: 'bind', source: path.join(root, subPath), subPath: undefined };
}

function subPathOf({ subPath, type, source, target }: Mount): string | undefined {
  const names = subPath?.split('/').filter((name) => name !== '' && name !== '.') ?? [];
  if (names.length === 0) return undefined;
  if (subPath?.startsWith('/') || names.includes('..')) {
    throw new RoostError('invalid', `The sub-path "${subPath}" at ${target} must be relative, and without "..".`);
  }
  if (type !== 'tmpfs' && source) return names.join('/');
  throw new RoostError('invalid', `The mount at ${target} starts empty, and so has no sub-path "${subPath}".`);
}

/** Tasks write under `root`, and the engine follows links on the host, where one could lead anywhere. */
async function makeWithoutLinks(root: string, inside: string, kind: 'folder' | 'file'): Promise<void> {
  const names = inside.split('/');
  for (let depth = 1; depth <= names.length; depth++) {
    const part = names.slice(0, depth).join('/');
    const isFile = depth === names.length && kind === 'file';
    await withConfined(root, part, {}, async (name) => {
      if ((await unlessMissing(lstat(name)))?.isSymbolicLink()) {
        throw new RoostError('forbidden', `Cannot mount "${inside}": "${part}" is a link. Name what it leads to.`);
      }
      await make(name, isFile ? 'file' : 'folder', 0o777);
    });
  }
}

/** Leaves what exists as it is. */
async function make(place: string, kind: 'folder' | 'file', mode: number): Promise<void> {
  try {
    if (kind === 'folder') await mkdir(place);
    const handle = await open(place, kind === 'file' ? 'wx' : constants.O_DIRECTORY | constants.O_NOFOLLOW);
    await handle.chmod(kind === 'file' ? mode & 0o666 : mode).finally(() => handle.close());
  } catch (error) {
    if (systemCodeOf(error) !== 'EEXIST') throw error;
  }
}
