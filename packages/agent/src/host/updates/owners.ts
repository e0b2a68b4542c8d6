import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import type { HostFile } from '@roost/shared/host-update';
import { unlessMissing } from '../../drivers/missing-file.ts';
import type { Host } from './host.ts';

const lookUpTimeoutMs = 30_000;

export async function ownerOf(
  file: Pick<HostFile, 'path' | 'user' | 'group'>,
  host: Host,
): Promise<{ uid: number; gid: number }> {
  const idOf = async (kind: 'user' | 'group', ownId = 0): Promise<number> => {
    const name = file[kind];
    if (name === undefined) return ownId;
    const id = await lookUp(kind === 'user' ? 'passwd' : 'group', name, host);
    if (id !== undefined) return id;
    throw new RoostError('invalid', `${file.path} is to belong to the ${kind} "${name}", which this host lacks.`, {
      hint: 'Create it in an earlier update, or give its number.',
    });
  };
  return { uid: await idOf('user', process.getuid?.()), gid: await idOf('group', process.getgid?.()) };
}

async function lookUp(database: string, name: string, { files, shell }: Host): Promise<number | undefined> {
  if (name === 'root') return 0;
  if (/^\d{1,10}$/.test(name)) return Number(name);
  const table =
    files.root === '/'
      ? (await shell.run('getent -- "$@"', lookUpTimeoutMs, [database, name])).output
      : await unlessMissing(readFile(path.join(files.root, 'etc', database), 'utf8'));
  const row = table?.split('\n').find((line) => line.startsWith(`${name}:`));
  const id = Number(row?.split(':')[2]);
  return Number.isInteger(id) ? id : undefined;
}
