import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { followExitCodes, followFlags } from '../../rollout/follow.ts';
import { steerDeployment } from '../../rollout/steer.ts';

export const command = defineCommand({
  summary: 'Deploy a failed version again, leaving its healthy allocations alone',
  details: followExitCodes,
  args: '<deployment-or-job>',
  flags: { ...followFlags, ...serverFlags },
  examples: ['roost deployment retry dns'],
  run: (flags, word) => steerDeployment(word, { route: 'retry', done: 'Retrying' }, flags),
});
