import { RoostError } from '@roost/shared/errors';
import type { WireNodePool, WirePoolProgress } from '@roost/shared/wire/pool';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { findPool, poolRoute } from '../../pools/find.ts';
import { followPool, wantsWatching, watchExitCodes, watchFlags } from '../../pools/follow.ts';
import { showPools } from '../../pools/show-pools.ts';
import { describePool } from '../../pools/views.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: "Show or follow where each of a pool's nodes stands, and why",
  details: watchExitCodes,
  args: '[pool]',
  flags: { ...watchFlags, ...readFlags },
  examples: ['roost pool status canary', 'roost pool status -watch -timeout 2h canary'],
  async run(flags, word?: string): Promise<number> {
    const watches = wantsWatching(flags);
    if (watches && word === undefined) {
      throw new RoostError('invalid', 'Name the pool to follow.', { hint: 'To see all change: roost get mcp -watch' });
    }
    const api = await connect(flags);
    if (word === undefined) return showPools(flags, await api.get<WireNodePool[]>('/node/pools'));
    const { Name } = await findPool(api, word);
    if (watches) return followPool(api, Name, flags);
    const progress = await api.get<WirePoolProgress>(poolRoute(Name, '/progress'));
    return show(flags, progress, () => describePool(progress, flags.verbose));
  },
});
