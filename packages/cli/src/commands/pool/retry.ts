import { defineCommand } from '../../command.ts';
import { watchExitCodes } from '../../pools/follow.ts';
import { steerFlags, steerPool } from '../../pools/steer.ts';

export const command = defineCommand({
  summary: "Try again on a pool's degraded nodes, or on those named",
  details: watchExitCodes,
  args: '<pool> [node...]',
  flags: steerFlags,
  examples: ['roost pool retry -watch canary', 'roost pool retry canary pi-2'],
  run: (flags, pool, ...Nodes) => steerPool(pool, { Action: 'retry', Nodes }, flags),
});
