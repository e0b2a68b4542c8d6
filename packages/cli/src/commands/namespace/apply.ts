import type { WireNamespace } from '@roost/shared/wire/namespace';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { pair, repeated, text } from '../../flags.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Create a namespace, or change one',
  details: 'What you leave out stays as it is.',
  args: '<name>',
  flags: {
    description: text('text', 'what it is for'),
    meta: repeated(pair('a note to keep with it')),
    ...serverFlags,
  },
  examples: ['roost namespace apply -description "Films and music" media'],
  async run(flags, name): Promise<number> {
    const api = await connect(flags);
    const known = (await api.get<WireNamespace[]>('/namespaces')).find(({ Name }) => Name === name);
    await api.put('/namespace', {
      Name: name,
      Description: flags.description ?? known?.Description,
      Meta: { ...known?.Meta, ...Object.fromEntries(flags.meta ?? []) },
    });
    print([`Applied namespace ${JSON.stringify(name)}.`]);
    return exitCodes.ok;
  },
});
