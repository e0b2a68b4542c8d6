import { RoostError } from '@roost/shared/errors';
import type { WireServerRemoval } from '@roost/shared/wire/operator';
import { connect } from '../../client/api.ts';
import { peerFlags, peerQuery } from '../../client/peers.ts';
import { readFlags, serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: "Take a server's vote, and forget the server if it is down",
  args: '[server]',
  flags: { ...peerFlags, json: readFlags.json, ...serverFlags },
  examples: ['roost operator raft remove-peer pi-3', 'roost operator raft remove-peer -peer-address 10.0.0.3:4646'],
  async run(flags, server?: string): Promise<number> {
    const query = peerQuery(flags, server);
    if (!query.id && !query.address) {
      throw new RoostError('invalid', 'Name the server to remove.', {
        hint: 'List them: roost operator raft list-peers',
      });
    }
    const removal = await (await connect(flags)).delete<WireServerRemoval>({ path: '/operator/raft/peer', query });
    return show(flags, removal, () => [removal.Message]);
  },
});
