import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { repeated, text } from '../../flags.ts';
import { followExitCodes, followFlags } from '../../rollout/follow.ts';
import { steerDeployment } from '../../rollout/steer.ts';

export const command = defineCommand({
  summary: 'Accept the canaries, and update the remaining nodes',
  details: followExitCodes,
  args: '<deployment-or-job>',
  flags: { group: repeated(text('name', 'promote only this group')), ...followFlags, ...serverFlags },
  examples: ['roost deployment promote dns', 'roost deployment promote -group cache 3f2a91c0'],
  run(flags, word): Promise<number> {
    const body = flags.group ? { Groups: flags.group } : { All: true };
    return steerDeployment(word, { route: 'promote', body, done: 'Promoted' }, flags);
  },
});
