import { RoostError } from '@roost/shared/errors';
import { defineCommand, exitCodes } from '../command.ts';
import { jsonFlags } from '../kubectl/flags.ts';
import { findItems, openSearch, reportNothingFound, searchFlags } from '../kubectl/search.ts';
import { nounOf } from '../resource-name.ts';
import { print, printJson } from '../terminal/output.ts';

export const command = defineCommand({
  summary: 'Show a deployment, a pod, a service or a pool in detail, with what it waits for',
  args: '<resource...>',
  flags: { ...jsonFlags, ...searchFlags },
  examples: ['roost describe deployment web', 'roost describe pods -n shop -l tier=app'],
  async run(flags, ...words): Promise<number> {
    const search = await openSearch(flags, words);
    const items = (await findItems(search)).flat();
    if (flags.json || flags.output) {
      printJson(items.map(({ wire }) => wire));
      return exitCodes.ok;
    }
    if (items.length === 0) reportNothingFound(search);
    for (const [at, { kind, describe }] of items.entries()) {
      if (!describe) {
        const instead = kind === 'Node' ? 'roost node status NAME' : `roost get ${nounOf(kind)} NAME -o yaml`;
        throw new RoostError('unsupported', `Roost does not describe ${nounOf(kind)}s.`, {
          hint: `See one: ${instead}`,
        });
      }
      print([...(at > 0 ? [''] : []), ...(await describe(search.api))]);
    }
    return exitCodes.ok;
  },
});
