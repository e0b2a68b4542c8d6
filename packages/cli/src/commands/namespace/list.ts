import type { WireNamespace } from '@roost/shared/wire/namespace';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'List namespaces',
  flags: readFlags,
  examples: ['roost namespace list'],
  async run(flags): Promise<number> {
    const namespaces = await (await connect(flags)).get<WireNamespace[]>('/namespaces');
    const rows = namespaces.map(({ Name, Description }) => [Name, Description]);
    return show(flags, namespaces, () => table(['Name', 'Description'], rows));
  },
});
