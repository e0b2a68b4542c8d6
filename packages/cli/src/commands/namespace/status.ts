import type { WireNamespace } from '@roost/shared/wire/namespace';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { fields, section } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'Show a namespace',
  args: '<name>',
  flags: readFlags,
  examples: ['roost namespace status media'],
  async run(flags, name): Promise<number> {
    const namespace = await (await connect(flags)).get<WireNamespace>(`/namespace/${encodeURIComponent(name)}`);
    const { Name, Description, Meta } = namespace;
    return show(flags, namespace, () => [...fields({ Name, Description }), ...section('Metadata', fields(Meta))]);
  },
});
