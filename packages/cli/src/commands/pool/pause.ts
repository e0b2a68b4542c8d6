import { defineCommand } from '../../command.ts';
import { watchExitCodes } from '../../pools/follow.ts';
import { steerFlags, steerPool } from '../../pools/steer.ts';

export const command = defineCommand({
  summary: "Start updating no more of a pool's nodes",
  details: watchExitCodes,
  args: '<pool>',
  flags: steerFlags,
  examples: ['roost pool pause canary'],
  run: (flags, pool) => steerPool(pool, { Action: 'pause' }, flags),
});
