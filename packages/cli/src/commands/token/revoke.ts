import { RoostError } from '@roost/shared/errors';
import type { WireToken } from '@roost/shared/wire/token';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: "End a named token, or a job's role",
  args: '<name>',
  flags: { job: toggle('the name is that of a job, whose tasks lose the role that it was granted'), ...serverFlags },
  examples: ['roost token revoke ci', 'roost token revoke -job traefik'],
  async run(flags, name): Promise<number> {
    if (!name) throw new RoostError('invalid', 'The name is empty.', { hint: 'List them: roost token list' });
    const api = await connect(flags);
    if (flags.job) {
      await api.put('/grants/role/revoke', { JobID: name });
      print([`The tasks of ${JSON.stringify(name)} no longer have a role.`]);
    } else {
      const { Name } = await api.delete<WireToken>(`/acl/token/${encodeURIComponent(name)}`);
      print([`Revoked the token ${JSON.stringify(Name)}.`]);
    }
    return exitCodes.ok;
  },
});
