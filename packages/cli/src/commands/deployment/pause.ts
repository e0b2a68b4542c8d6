import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { followFlags } from '../../rollout/follow.ts';
import { steerDeployment } from '../../rollout/steer.ts';

export const command = defineCommand({
  summary: 'Start no more replacements until the deployment is resumed',
  args: '<deployment-or-job>',
  flags: { verbose: followFlags.verbose, ...serverFlags },
  examples: ['roost deployment pause dns'],
  run: (flags, word) =>
    steerDeployment(word, { route: 'pause', body: { Pause: true }, done: 'Paused' }, { ...flags, detach: true }),
});
