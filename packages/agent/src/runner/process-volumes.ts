import { readlink, symlink } from 'node:fs/promises';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Task } from '@roost/shared/job';
import type { Launch } from '../drivers/driver.ts';
import { withConfined } from './confined-path.ts';
import { allocationFolderOf, hostPathOf, isInside } from './task-paths.ts';

type Volumes = NonNullable<Launch['hostMounts']>;

/** A plain process has no mounts, so wherever its task spells out a destination, it gets the volume's own path. */
export function withVolumePaths(task: Task, volumes: Volumes): Task {
  const { config } = task;
  if (config.driver !== 'raw_exec') return task;
  const moves = volumes
    .map(({ source, target }) => ({ source, target: target.replace(/\/+$/, '') }))
    .sort((a, b) => b.target.length - a.target.length);
  const moveOne = (written: string): string => {
    const move = moves.find(({ target }) => target !== '' && `${written}/`.startsWith(`${target}/`));
    if (!move || move.source === move.target) return written;
    // A shell would split it, and act on some other folder.
    if (/[^\p{L}\p{N}_./@+-]/u.test(move.source)) {
      const cause = `the volume's path "${move.source}" is not safe to put in place of ${move.target}`;
      throw new RoostError('invalid', `${cause}; give the host_volume a path with no spaces or punctuation`);
    }
    return move.source + written.slice(move.target.length);
  };
  const onHost = (text: string): string => text.replace(absolutePath, moveOne);
  return {
    ...task,
    volumeMounts: undefined,
    config: {
      ...config,
      command: onHost(config.command),
      args: config.args?.map(onHost),
      workDir: config.workDir && onHost(config.workDir),
    },
    env: Object.fromEntries(Object.entries(task.env).map(([name, value]) => [name, onHost(value)])),
    templates: task.templates?.map((template) => ({ ...template, text: template.text && onHost(template.text) })),
  };
}

/** It starts a word or a value, or follows the "//" of an address with no host, as in sqlite:///data/db. */
const absolutePath = /(?<=^|[\s="'`:,;(<>[]|:\/\/)\/(?!\/)[^\s="'`:,;()<>[\]|&]+/g;

/** Each destination is also a link in the task's folder, where Nomad's chroot has the mount. */
export async function linkVolumes(folders: Launch['folders'], volumes: Volumes): Promise<void> {
  const links = volumes.map((volume) => ({ ...volume, place: hostPathOf(folders, volume.target) }));
  for (const { source, target, place } of links) {
    // A link inside another volume would be left there for good.
    if (links.some((other) => other.place !== place && isInside(other.place, place))) continue;
    await withConfined(allocationFolderOf(folders), place, { makesFolders: true }, async (name) => {
      try {
        await symlink(source, name);
      } catch (cause) {
        if (systemCodeOf(cause) !== 'EEXIST') throw cause;
        if ((await readlink(name).catch(() => undefined)) === source) return;
        const message = `its folder already has "${target}"; give the volume_mount another destination`;
        throw new RoostError('invalid', message, { cause });
      }
    });
  }
}
