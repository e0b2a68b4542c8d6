import { RoostError } from '@roost/shared/errors';
import type { WireFileInfo } from '@roost/shared/wire/client';
import { formatTime } from '@roost/shared/words';
import { chooseAllocation, jobFlag } from '../../client/allocations.ts';
import { connect, type Route } from '../../client/api.ts';
import { printRemoteFile, tailFlags } from '../../client/remote-file.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { aliased, refuseTogether, toggle } from '../../flags.ts';
import { table } from '../../terminal/layout.ts';
import type { Line } from '../../terminal/output.ts';
import { formatBytes } from '../../views/bytes.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: "List one of an allocation's folders, or print one of its files",
  args: '<allocation> [path]',
  flags: {
    stat: toggle('describe the file or folder, and do not print it'),
    bytes: aliased('H', toggle('show sizes in bytes')),
    ...tailFlags,
    job: jobFlag,
    ...readFlags,
  },
  examples: ['roost alloc fs 3f2a91c0 web/local', 'roost alloc fs -f -tail -job web alloc/data/access.log'],
  async run(flags, word, path = '/'): Promise<number> {
    refuseTogether({ '-n': flags.n, '-c': flags.c });
    const api = await connect(flags);
    const { ID } = await chooseAllocation(api, word, flags.job);
    const routeTo = (verb: string): Route => ({ path: `/client/fs/${verb}/${ID}`, query: { path } });
    const file = await api.get<WireFileInfo>(routeTo('stat'));
    if (!file.IsDir && !flags.stat && !flags.json) {
      await printRemoteFile(api, routeTo('stream'), 'file', flags);
      return exitCodes.ok;
    }
    if (flags.f || flags.tail || (flags.n ?? flags.c) !== undefined) {
      throw new RoostError('invalid', '-f, -tail, -n and -c are for printing a file, not a folder, -stat or -json.');
    }
    const shown = file.IsDir && !flags.stat ? await api.get<WireFileInfo[]>(routeTo('ls')) : file;
    return show(flags, shown, () => listing([shown].flat(), flags.bytes));
  },
});

function listing(files: readonly WireFileInfo[], showsBytes = false): Line[] {
  const rows = files.map(({ FileMode, Size, ModTime, Name, IsDir }) => [
    FileMode,
    showsBytes ? Size : formatBytes(Size),
    formatTime(Date.parse(ModTime)),
    IsDir && Name !== '/' ? `${Name}/` : Name,
  ]);
  return table(['Mode', 'Size', 'Modified Time', 'Name'], rows);
}
