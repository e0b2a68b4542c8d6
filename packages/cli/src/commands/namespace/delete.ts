import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Delete a namespace that is not in use',
  details: 'To delete one with all that is in it: roost delete namespace NAME',
  args: '<name>',
  flags: serverFlags,
  examples: ['roost namespace delete media'],
  async run(flags, name): Promise<number> {
    await (await connect(flags)).delete(`/namespace/${encodeURIComponent(name)}`);
    print([`Deleted namespace ${JSON.stringify(name)}.`]);
    return exitCodes.ok;
  },
});
