import { existsSync } from 'node:fs';
import path from 'node:path';
import { mountSourcesOf } from '@roost/shared/consent';
import type { DriverConfig, Mount } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import type { Launch } from '../drivers/driver.ts';
import { makeConfinedFolder, writeConfined } from './confined-files.ts';
import { allocationFolderOf, isInside } from './task-paths.ts';

export type BindSource = Pick<Mount, 'source' | 'creates'>;

/** What a container mounts by a relative path. */
export function relativeBindsOf(config: DriverConfig): BindSource[] {
  if (config.driver !== 'docker') return [];
  const isNamed = (source: string): boolean => Boolean(config.volumeDriver) && !source.includes('/');
  const volumes = mountSourcesOf({ ...config, mounts: [] }).filter((source) => !isNamed(source));
  const binds = (config.mounts ?? []).filter(({ type }) => type === 'bind');
  return [...binds, ...volumes.map((source) => ({ source }))].filter(({ source }) => !path.isAbsolute(source));
}

/** Docker would make a missing source for root alone, and an image may run as any user. */
export async function makeBindSources(folders: Launch['folders'], binds: readonly BindSource[]): Promise<void> {
  const root = allocationFolderOf(folders);
  for (const { source, creates } of binds) {
    const target = path.resolve(folders.task, source);
    if (!isInside(root, target) || existsSync(target)) continue;
    try {
      if (creates === 'file') await writeConfined(root, target, '', { mode: 0o666 });
      else await makeConfinedFolder(root, target);
    } catch (error) {
      // Whether a link may lead out to the host is for the driver to judge.
      if (!(error instanceof RoostError && error.code === 'forbidden')) throw error;
    }
  }
}
