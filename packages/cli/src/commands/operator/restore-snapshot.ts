import type { WireRestoreResponse } from '@roost/shared/wire/snapshot';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { readSnapshotFile } from '../../snapshot-file.ts';
import { inform, print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: "Put the cluster's jobs and variables back as a snapshot has them",
  details: 'Jobs made since the snapshot are stopped and forgotten. Tasks that it still wants keep running.',
  args: '<file>',
  flags: serverFlags,
  examples: ['roost operator snapshot restore backup.snap'],
  async run(flags, file): Promise<number> {
    const { bytes, snapshot } = await readSnapshotFile(file);
    const { Notices } = await (await connect(flags)).put<WireRestoreResponse>('/operator/snapshot', bytes);
    print([`Restored the snapshot of ${new Date(snapshot.savedAtMs).toISOString()}.`]);
    inform(Notices);
    return exitCodes.ok;
  },
});
