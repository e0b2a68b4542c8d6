import { RoostError } from '@roost/shared/errors';
import { defineCommand, exitCodes } from '../command.ts';
import { toggle } from '../flags.ts';
import { hostAt, refuseUnfitHost, rootFlag } from '../install/host.ts';
import { roles } from '../install/layout.ts';
import { askYesOrNo } from '../terminal/ask.ts';

export const command = defineCommand({
  summary: 'Stop and remove what "roost install" set up: the server, the agent, or both',
  details: "The data stays, and so do the agent's tasks. To end those, drain the node first.",
  args: '[role]',
  flags: {
    purge: toggle('delete the data directory too'),
    yes: toggle('do not ask before a purge'),
    root: rootFlag,
  },
  examples: ['roost uninstall', 'roost uninstall agent --purge'],
  async run(flags, word?: string): Promise<number> {
    const role = roles.find((each) => each === word);
    if (word !== undefined && !role) {
      throw new RoostError('invalid', `"roost uninstall" takes server or agent, not ${JSON.stringify(word)}.`);
    }
    const host = hostAt(flags.root);
    if (host.isLive) refuseUnfitHost('roost uninstall');
    const confirmPurge = async (folders: readonly string[]): Promise<void> => {
      if (flags.yes || (await askYesOrNo(`Delete ${folders.join(' and ')}, with all the data there?`))) return;
      throw new RoostError('invalid', 'Nothing was removed.', { hint: 'To purge without being asked, add --yes.' });
    };
    const { uninstall } = await import('../install/uninstall.ts');
    await uninstall(host, { role, confirmPurge: flags.purge ? confirmPurge : undefined });
    return exitCodes.ok;
  },
});
