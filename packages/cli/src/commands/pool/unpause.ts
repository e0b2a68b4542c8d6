import { defineCommand } from '../../command.ts';
import { watchExitCodes } from '../../pools/follow.ts';
import { steerFlags, steerPool } from '../../pools/steer.ts';

export const command = defineCommand({
  summary: 'Let a pool update its nodes',
  details: watchExitCodes,
  args: '<pool>',
  flags: steerFlags,
  examples: ['roost pool unpause canary', 'roost pool unpause -watch canary'],
  run: (flags, pool) => steerPool(pool, { Action: 'unpause' }, flags),
});
