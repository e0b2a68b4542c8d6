import { connect } from '../../client/api.ts';
import { findNode } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Forget a node that is gone for good, and revoke its credential',
  args: '<node>',
  flags: serverFlags,
  examples: ['roost node purge pi-2'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const node = await findNode(api, word);
    await api.put(`/node/${node.ID}/purge`);
    print([`Purged node ${JSON.stringify(node.Name)}.`]);
    return exitCodes.ok;
  },
});
