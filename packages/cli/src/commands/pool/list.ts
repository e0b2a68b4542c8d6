import type { WireNodePool } from '@roost/shared/wire/pool';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { showPools } from '../../pools/show-pools.ts';

export const command = defineCommand({
  summary: 'List node pools, and how far each is updated',
  flags: readFlags,
  examples: ['roost pool list'],
  run: async (flags) => showPools(flags, await (await connect(flags)).get<WireNodePool[]>('/node/pools')),
});
