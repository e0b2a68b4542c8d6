import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { messageOf, RoostError } from '@roost/shared/errors';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { findVolume, volumeRoute } from '../../client/volumes.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { text } from '../../flags.ts';
import { inform } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Save a volume as a tar archive',
  details: 'A file whose name ends in .gz or .tgz is compressed. "-" is standard output.',
  args: '<name> <file>',
  flags: { node: text('node', 'where, if several nodes have one of that name'), ...serverFlags },
  examples: ['roost volume export blog_db blog_db.tar.gz'],
  async run(flags, name, file): Promise<number> {
    const api = await connect(flags);
    const volume = await findVolume(api, name, flags.node);
    const [user] = volume.UsedBy;
    if (user)
      inform([`The job ${user} is using it, so the copy may be inconsistent. For a database, stop the job first.`]);
    const archive = await api.stream(volumeRoute(volume));
    const draft = `${file}.${process.pid}.part`;
    try {
      if (file === '-') await pipeline(archive, process.stdout, { end: false });
      else {
        const packer = /\.t?gz$/.test(file) ? createGzip() : new PassThrough();
        await pipeline(archive, packer, createWriteStream(draft, { mode: 0o600, flags: 'wx', flush: true }));
        await rename(draft, file);
      }
    } catch (cause) {
      await rm(draft, { force: true });
      throw new RoostError('unavailable', `The export did not finish: ${messageOf(cause)}.`, {
        hint: "Check the file's folder and the node, and try again.",
        cause,
      });
    }
    inform([`Exported ${JSON.stringify(name)} from ${volume.NodeName}.`]);
    return exitCodes.ok;
  },
});
