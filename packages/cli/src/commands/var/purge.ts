import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { variableRoute } from '../../client/variables.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { count } from '../../flags.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Delete a variable for good',
  args: '<path>',
  flags: { checkIndex: count('index', 'delete it only if this is its modify index'), ...serverFlags },
  examples: ['roost var purge secrets/db'],
  async run(flags, path): Promise<number> {
    const api = await connect(flags);
    const { Existed } = await api.delete<{ Existed: boolean }>(variableRoute(path, flags.checkIndex));
    print([Existed ? `Purged variable ${JSON.stringify(path)}.` : `There is no variable ${JSON.stringify(path)}.`]);
    return exitCodes.ok;
  },
});
