import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Delete a webhook',
  args: '<name>',
  flags: serverFlags,
  examples: ['roost webhook delete phone'],
  async run(flags, name): Promise<number> {
    await (await connect(flags)).delete(`/webhook/${encodeURIComponent(name)}`);
    print([`Deleted the webhook ${JSON.stringify(name)}.`]);
    return exitCodes.ok;
  },
});
