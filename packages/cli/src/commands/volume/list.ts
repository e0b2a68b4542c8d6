import type { WireVolume } from '@roost/shared/wire/volume';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: "List the nodes' Docker volumes and lasting folders",
  flags: readFlags,
  examples: ['roost volume list'],
  async run(flags): Promise<number> {
    const volumes = await (await connect(flags)).get<WireVolume[]>('/volumes');
    const rows = volumes.map(({ Name, Kind, NodeName, UsedBy }) => [Name, Kind, NodeName, UsedBy.join(', ') || '-']);
    return show(flags, volumes, () =>
      rows.length > 0 ? table(['Name', 'Kind', 'Node', 'Used by'], rows) : ['No node has a volume.'],
    );
  },
});
