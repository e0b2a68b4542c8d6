import { defineCommand } from '../../command.ts';
import { watchExitCodes } from '../../pools/follow.ts';
import { steerFlags, steerPool } from '../../pools/steer.ts';

export const command = defineCommand({
  summary: "Go on without a pool's degraded nodes, or without those named",
  details: watchExitCodes,
  args: '<pool> [node...]',
  flags: steerFlags,
  examples: ['roost pool skip canary', 'roost pool skip canary pi-2'],
  run: (flags, pool, ...Nodes) => steerPool(pool, { Action: 'skip', Nodes }, flags),
});
