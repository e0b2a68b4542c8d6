import type { WireToken } from '@roost/shared/wire/token';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';
import { expiryWords, namespaceWords } from '../../views/tokens.ts';

export const command = defineCommand({
  summary: 'List named tokens',
  flags: readFlags,
  examples: ['roost token list'],
  async run(flags): Promise<number> {
    const tokens = await (await connect(flags)).get<WireToken[]>('/acl/tokens');
    const rows = tokens.map((each) => [each.Name, each.Role, namespaceWords(each.Namespaces), expiryWords(each)]);
    return show(flags, tokens, () =>
      rows.length > 0 ? table(['Name', 'Role', 'Namespaces', 'Expires'], rows) : ['No named tokens.'],
    );
  },
});
