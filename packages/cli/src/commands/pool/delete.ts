import { counted } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { findPool, poolRoute } from '../../pools/find.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Delete a pool; its nodes return to "default", and get its config',
  args: '<pool>',
  flags: serverFlags,
  examples: ['roost pool delete canary'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const { Name, Status } = await findPool(api, word);
    await api.delete(poolRoute(Name));
    const left =
      Status.MachineCount > 0 ? ` See where its ${counted(Status.MachineCount, 'node')} went: roost node status` : '';
    print([`Deleted pool ${JSON.stringify(Name)}.${left}`]);
    return exitCodes.ok;
  },
});
