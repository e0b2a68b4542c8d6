import { defineCommand } from '../../command.ts';
import { watchExitCodes } from '../../pools/follow.ts';
import { steerFlags, steerPool } from '../../pools/steer.ts';

export const command = defineCommand({
  summary: "Run a pool's unchanged update again, such as an apt upgrade",
  details: watchExitCodes,
  args: '<pool>',
  flags: steerFlags,
  examples: ['roost pool rerun -watch canary'],
  run: (flags, pool) => steerPool(pool, { Action: 'rerun' }, flags),
});
