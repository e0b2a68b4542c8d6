import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';

const sources = ['/etc/machine-id', '/proc/sys/kernel/random/boot_id'];

/** The same for every process on one host. systemd asks that the id itself stay on the host, so this is its hash. */
export async function readMachineId(): Promise<string | undefined> {
  if (process.env.ROOST_MACHINE_ID) return process.env.ROOST_MACHINE_ID;
  for (const source of sources) {
    const id = (await readFile(source, 'utf8').catch(() => '')).trim();
    if (/^[\da-f-]{32,36}$/.test(id)) return createHash('sha256').update(`roost ${id}`).digest('hex').slice(0, 32);
  }
  return undefined;
}
