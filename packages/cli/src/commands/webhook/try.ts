import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Send a trial message through a webhook',
  args: '<name>',
  flags: serverFlags,
  examples: ['roost webhook test phone'],
  async run(flags, name): Promise<number> {
    await (await connect(flags)).put(`/webhook/${encodeURIComponent(name)}/test`);
    print([`The webhook ${JSON.stringify(name)} took a trial message.`]);
    return exitCodes.ok;
  },
});
