import { RoostError } from '@roost/shared/errors';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { findVolume, outcomeOf, volumeRoute } from '../../client/volumes.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { text, toggle } from '../../flags.ts';
import { askYesOrNo } from '../../terminal/ask.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Delete a volume that no job uses, with all its data',
  args: '<name>',
  flags: {
    node: text('node', 'where, if several nodes have one of that name'),
    yes: toggle('do not ask first'),
    ...serverFlags,
  },
  examples: ['roost volume delete -node pi-1 blog_db'],
  async run(flags, name): Promise<number> {
    const api = await connect(flags);
    const volume = await findVolume(api, name, flags.node);
    const what = `${JSON.stringify(name)} on ${volume.NodeName}`;
    const [user] = volume.UsedBy;
    if (user) throw new RoostError('conflict', `The job ${user} uses ${what}.`, { hint: 'Stop that job first.' });
    if (!flags.yes && !(await askYesOrNo(`Delete ${what}, with all its data?`))) {
      throw new RoostError('invalid', `Did not delete ${what}.`, {
        hint: 'To delete it without being asked, add -yes.',
      });
    }
    const notes = await outcomeOf(await api.stream(volumeRoute(volume), 'DELETE'));
    print([`Deleted ${what}.`, ...notes]);
    return exitCodes.ok;
  },
});
