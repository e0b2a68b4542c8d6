import type { WireNodeStub } from '@roost/shared/wire/node';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { findPoolOrAll, findUpdates, poolRoute } from '../../pools/find.ts';
import { nodeTable } from '../../views/nodes.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: "List a pool's nodes",
  args: '<pool>',
  flags: readFlags,
  examples: ['roost pool nodes canary'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const { Name } = await findPoolOrAll(api, word);
    const nodes = await api.get<WireNodeStub[]>(poolRoute(Name, '/nodes'));
    return show(flags, nodes, async () =>
      nodes.length > 0
        ? nodeTable(nodes, await findUpdates(api, nodes), flags.verbose)
        : [`Pool ${JSON.stringify(Name)} has no nodes.`],
    );
  },
});
