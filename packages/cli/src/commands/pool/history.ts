import type { WirePoolProgress } from '@roost/shared/wire/pool';
import { formatTime } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { findPool, poolRoute } from '../../pools/find.ts';
import { tableOfUsedColumns } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'List the rendered configs that a pool can roll back to, newest first',
  args: '<pool>',
  flags: readFlags,
  examples: ['roost pool history canary'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const { Name } = await findPool(api, word);
    const { Pool, Nodes, History } = await api.get<WirePoolProgress>(poolRoute(Name, '/progress'));
    const rows = History.map((config) => [
      config.Name,
      config.Name === Pool.Status.TargetConfig ? 'yes' : 'no',
      Nodes.filter(({ Config }) => Config === config.Name).length,
      formatTime(config.CreateTimeMs),
      config.Sources.join(',') || '<none>',
      config.Version,
    ]);
    return show(flags, History, () =>
      tableOfUsedColumns(['Config', 'Target', 'Nodes', 'Created', 'Host Configs', 'Roost'], rows),
    );
  },
});
