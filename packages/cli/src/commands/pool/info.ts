import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { findPool, poolRoute } from '../../pools/find.ts';
import { describePool } from '../../pools/views.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'Show a pool as "pool status" does; -json prints only the pool, as in Nomad',
  args: '<pool>',
  flags: readFlags,
  examples: ['roost pool info canary'],
  async run(flags, word): Promise<number> {
    const api = await connect(flags);
    const pool = await findPool(api, word);
    return show(flags, pool, async () => describePool(await api.get(poolRoute(pool.Name, '/progress')), flags.verbose));
  },
});
