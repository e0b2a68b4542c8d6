import { rm } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { decodeSnapshot } from '@roost/control/snapshot/snapshot';
import { writeDurably } from '@roost/shared/durable-file';
import { messageOf, RoostError } from '@roost/shared/errors';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { inform, print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: "Save the cluster's state to a file",
  details: "The file is a secret: it holds the cluster's CA and the key to every variable.",
  args: '<file>',
  flags: { stale: toggle('take it from the server that is called, which works without a leader'), ...serverFlags },
  examples: ['roost operator snapshot save backup.snap'],
  async run(flags, file): Promise<number> {
    const api = await connect(flags);
    const response = await api.stream({ path: '/operator/snapshot', query: { stale: flags.stale } });
    const bytes = await buffer(response).catch((cause) => {
      throw new RoostError('unavailable', `The download broke off: ${messageOf(cause)}.`, {
        hint: 'Try again.',
        cause,
      });
    });
    const { index } = await decodeSnapshot(bytes);
    await writePrivately(file, bytes);
    print([`Saved the state at index ${index} to ${file}.`]);
    inform(["Keep it secret: it holds the cluster's CA and the key to every variable."]);
    return exitCodes.ok;
  },
});

async function writePrivately(file: string, bytes: Buffer): Promise<void> {
  // A temporary file that was there before would keep its mode, and one that is left behind would hold the keys.
  const removeTemporary = (): Promise<void> => rm(`${file}.tmp`, { force: true });
  try {
    await removeTemporary();
    await writeDurably(file, [bytes]).finally(removeTemporary);
  } catch (cause) {
    throw new RoostError('invalid', `Cannot write ${file}: ${messageOf(cause)}.`, {
      hint: 'Name a file in a folder that you may write to.',
      cause,
    });
  }
}
