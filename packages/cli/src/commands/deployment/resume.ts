import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { followExitCodes, followFlags } from '../../rollout/follow.ts';
import { steerDeployment } from '../../rollout/steer.ts';

export const command = defineCommand({
  summary: 'Let a paused deployment go on',
  details: followExitCodes,
  args: '<deployment-or-job>',
  flags: { ...followFlags, ...serverFlags },
  examples: ['roost deployment resume dns'],
  run: (flags, word) => steerDeployment(word, { route: 'pause', body: { Pause: false }, done: 'Resumed' }, flags),
});
