import { realpath } from 'node:fs/promises';
import path from 'node:path';
import { mountSourcesOf } from '@roost/shared/consent';
import type { DockerConfig } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import type { Launch } from '../driver.ts';
import { unlessMissing } from '../missing-file.ts';

/**
 * A volume inside the allocation's folder needs no consent. But tasks can write there, and the engine follows links
 * on the host, so a link left by one run would otherwise give the next any host path.
 */
export async function refuseEscapingVolumes({ config, folders }: Launch<DockerConfig>): Promise<void> {
  const root = path.dirname(folders.task);
  for (const written of mountSourcesOf(config)) {
    const source = path.resolve(folders.task, written);
    if (path.isAbsolute(written) || !isWithin(root, source)) continue;
    if (isWithin(await realpath(root), await nearestRealPath(source))) continue;
    throw new RoostError(
      'forbidden',
      `The volume "${written}" is a link that leads out of the allocation's folder. Name the host path itself.`,
    );
  }
}

async function nearestRealPath(file: string): Promise<string> {
  return (await unlessMissing(realpath(file))) ?? nearestRealPath(path.dirname(file));
}

function isWithin(folder: string, file: string): boolean {
  return `${file}/`.startsWith(`${folder}/`);
}
