import { readdir, realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { messageOf, RoostError } from '@roost/shared/errors';
import { shellWord } from '@roost/shared/words';
import { reportNotices } from '../terminal/problems.ts';
import { type Host, readHostFile, within, writeHostFile } from './host.ts';
import { serverUser, signature, usersFile } from './layout.ts';

const readBit = 0o4;
const enterBit = 0o1;

export async function addServerUser(host: Host): Promise<void> {
  await writeHostFile(host, usersFile, `${signature}\nu ${serverUser} - "Roost server"\n`);
  try {
    await host.run('systemd-sysusers', ...(host.isLive ? [] : [`--root=${host.root}`]), 'roost.conf');
  } catch (error) {
    if (host.isLive) throw error;
    const message = `The unit needs the user "${serverUser}", who was not added. ${messageOf(error)}`;
    reportNotices([{ message, hint: 'Run this on that system: systemd-sysusers roost.conf' }]);
  }
}

/** Says now what the service would otherwise find out at each start. Paths that do not exist yet will be ours. */
export async function refuseOutOfReach(host: Host, dataDir: string, reads: readonly string[]): Promise<void> {
  const uid = await idIn(host, '/etc/passwd');
  const gid = await idIn(host, '/etc/group');
  const root = await realpath(host.root).catch(() => host.root);
  const check = async (given: string, wanted: number): Promise<void> => {
    const file = await realpath(given).catch(() => given);
    if (file === root || file === path.dirname(file) || !file.startsWith(root)) return;
    await check(path.dirname(file), enterBit);
    const stats = await stat(file).catch(() => undefined);
    if (!stats) return;
    const granted = stats.mode >> (stats.uid === uid ? 6 : stats.gid === gid ? 3 : 0);
    if ((granted & wanted) === wanted) return;
    const word = shellWord(file);
    throw new RoostError('invalid', `The server runs as the user "${serverUser}", who may not open ${file}.`, {
      hint: `Choose another place, or let that user in: groupadd -fr ${serverUser} && chgrp ${serverUser} ${word} && chmod g+rX ${word}`,
    });
  };
  await check(path.dirname(within(host, dataDir)), enterBit);
  for (const file of reads.map((each) => within(host, each))) {
    const inside = (await readdir(file).catch(() => [])).filter((name) => /^[^.].*\.(hcl|json)$/.test(name));
    for (const each of [file, ...inside.map((name) => path.join(file, name))]) await check(each, readBit);
  }
}

async function idIn(host: Host, file: string): Promise<number> {
  return Number(new RegExp(`^${serverUser}:[^:]*:(\\d+)`, 'm').exec((await readHostFile(host, file)) ?? '')?.[1]);
}
