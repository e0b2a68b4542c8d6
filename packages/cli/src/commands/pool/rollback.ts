import { defineCommand } from '../../command.ts';
import { watchExitCodes } from '../../pools/follow.ts';
import { steerFlags, steerPool } from '../../pools/steer.ts';

export const command = defineCommand({
  summary: "Return a pool's files, units and version of Roost to an earlier rendered config",
  details: `Name one from "roost pool history", or the start of its hash. The default is the one before.\n${watchExitCodes}`,
  args: '<pool> [config]',
  flags: steerFlags,
  examples: ['roost pool rollback -watch canary', 'roost pool rollback canary 3f2a91c0'],
  run: (flags, pool, Config?: string) => steerPool(pool, { Action: 'rollback', Config }, flags),
});
