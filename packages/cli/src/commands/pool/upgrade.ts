import { defineCommand } from '../../command.ts';
import { watchExitCodes } from '../../pools/follow.ts';
import { steerFlags, steerPool } from '../../pools/steer.ts';

export const command = defineCommand({
  summary: "Bring a pool's agents to the servers' version of Roost",
  details: `Tasks keep running, and a node whose new agent fails returns to the one it had.\n${watchExitCodes}`,
  args: '<pool>',
  flags: steerFlags,
  examples: ['roost pool upgrade -watch canary'],
  run: (flags, pool) => steerPool(pool, { Action: 'upgrade' }, flags),
});
