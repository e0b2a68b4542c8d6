import type { WireToken } from '@roost/shared/wire/token';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { show } from '../../views/show.ts';
import { tokenFields } from '../../views/tokens.ts';

export const command = defineCommand({
  summary: 'Say what the token in use may do',
  flags: readFlags,
  examples: ['roost token self'],
  async run(flags): Promise<number> {
    const token = await (await connect(flags)).get<WireToken>('/acl/token/self');
    return show(flags, token, () => tokenFields(token));
  },
});
