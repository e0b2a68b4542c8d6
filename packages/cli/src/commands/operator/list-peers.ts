import type { WireRaftConfiguration } from '@roost/shared/wire/operator';
import { shortId } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { serverNameOf } from '../../client/peers.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'List which servers vote, and which one leads',
  flags: { stale: toggle('let any server answer, even while none leads'), ...readFlags },
  examples: ['roost operator raft list-peers', 'roost operator raft list-peers -stale'],
  async run(flags): Promise<number> {
    const route = { path: '/operator/raft/configuration', query: { stale: flags.stale } };
    const configuration = await (await connect(flags)).get<WireRaftConfiguration>(route);
    const rows = configuration.Servers.map(({ Node, ID, Address, Leader, Voter }) => [
      serverNameOf(Node),
      shortId(ID, flags.verbose),
      Address,
      Leader ? 'leader' : 'follower',
      String(Voter),
    ]);
    return show(flags, configuration, () => table(['Node', 'ID', 'Address', 'State', 'Voter'], rows));
  },
});
