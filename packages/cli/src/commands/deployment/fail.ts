import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { followFlags } from '../../rollout/follow.ts';
import { steerDeployment } from '../../rollout/steer.ts';

export const command = defineCommand({
  summary: 'Give up on a deployment',
  details: 'With auto_revert, this follows the revert, and the exit code says how the revert ended.',
  args: '<deployment-or-job>',
  flags: { ...followFlags, ...serverFlags },
  examples: ['roost deployment fail dns'],
  run: (flags, word) => steerDeployment(word, { route: 'fail', done: 'Failed' }, flags),
});
