import type { WireLeadershipTransfer } from '@roost/shared/wire/operator';
import { connect } from '../../client/api.ts';
import { peerFlags, peerQuery, serverNameOf } from '../../client/peers.ts';
import { readFlags, serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'Hand the lead to the voter that you name, or else to the fittest',
  args: '[server]',
  flags: { ...peerFlags, json: readFlags.json, ...serverFlags },
  examples: ['roost operator raft transfer-leadership', 'roost operator raft transfer-leadership pi-2'],
  async run(flags, server?: string): Promise<number> {
    const route = { path: '/operator/raft/transfer-leadership', query: peerQuery(flags, server) };
    const transfer = await (await connect(flags)).put<WireLeadershipTransfer>(route);
    const [from, to] = [transfer.From, transfer.To].map(({ Node }) => serverNameOf(Node));
    return show(flags, transfer, () => [
      transfer.Noop ? `"${to}" leads already.` : `"${from}" handed the lead to "${to}".`,
    ]);
  },
});
