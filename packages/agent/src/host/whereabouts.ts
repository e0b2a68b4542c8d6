import { existsSync } from 'node:fs';
import { readdir, readlink, realpath } from 'node:fs/promises';
import { sha256Of } from '@roost/shared/sha256';
import { readSystemFile } from './system-file.ts';

/** Where a data directory is in use, from facts that a copy of its disk does not take along. Both are hashes. */
export interface Whereabouts {
  /** The board, and the path on it. It outlasts reboots and new addresses. */
  readonly place: string;
  /** The same for all agents that can see each other's processes. */
  readonly boot: string;
}

export async function locate(dataDir: string): Promise<Whereabouts> {
  const processes = await readlink('/proc/self/ns/pid').catch(() => '');
  return {
    place: hashOf(await boardMark(), await realpath(dataDir).catch(() => dataDir)),
    boot: hashOf(await readSystemFile('/proc/sys/kernel/random/boot_id'), processes),
  };
}

/** Cheap PCs share one product id, so a network card's own address goes with it. */
async function boardMark(): Promise<string> {
  const serial = await readSystemFile('/sys/firmware/devicetree/base/serial-number');
  return serial || `${await readSystemFile('/sys/class/dmi/id/product_uuid')} ${await builtInAddress()}`;
}

async function builtInAddress(): Promise<string> {
  for (const name of (await readdir('/sys/class/net').catch(() => [])).sort()) {
    const card = `/sys/class/net/${name}`;
    const isBuiltIn = existsSync(`${card}/device`) && (await readSystemFile(`${card}/addr_assign_type`)) === '0';
    if (isBuiltIn) return readSystemFile(`${card}/address`);
  }
  return '';
}

function hashOf(...parts: string[]): string {
  return sha256Of(parts.join('\n')).slice(0, 32);
}
