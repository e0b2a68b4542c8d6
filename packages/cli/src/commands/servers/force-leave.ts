import type { WireServerRemoval } from '@roost/shared/wire/operator';
import { connect } from '../../client/api.ts';
import { readFlags, serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'Forget a server that is gone, without waiting for autopilot',
  args: '<server>',
  flags: {
    prune: toggle('take it off the list at once, which Roost always does'),
    json: readFlags.json,
    ...serverFlags,
  },
  examples: ['roost server force-leave pi-3'],
  async run(flags, node): Promise<number> {
    const removal = await (await connect(flags)).put<WireServerRemoval>({
      path: '/agent/force-leave',
      query: { node },
    });
    return show(flags, removal, () => [removal.Message]);
  },
});
