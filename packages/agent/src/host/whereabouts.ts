import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, readFile, readlink, realpath } from 'node:fs/promises';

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
    boot: hashOf(await read('/proc/sys/kernel/random/boot_id'), processes),
  };
}

/** Cheap PCs share one product id, so a network card's own address goes with it. */
async function boardMark(): Promise<string> {
  const serial = await read('/sys/firmware/devicetree/base/serial-number');
  return serial || `${await read('/sys/class/dmi/id/product_uuid')} ${await builtInAddress()}`;
}

async function builtInAddress(): Promise<string> {
  for (const name of (await readdir('/sys/class/net').catch(() => [])).sort()) {
    const card = `/sys/class/net/${name}`;
    const isBuiltIn = existsSync(`${card}/device`) && (await read(`${card}/addr_assign_type`)) === '0';
    if (isBuiltIn) return read(`${card}/address`);
  }
  return '';
}

async function read(file: string): Promise<string> {
  return (await readFile(file, 'utf8').catch(() => '')).trim();
}

function hashOf(...parts: string[]): string {
  return createHash('sha256').update(parts.join('\n')).digest('hex').slice(0, 32);
}
