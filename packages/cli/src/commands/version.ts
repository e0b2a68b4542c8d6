import { roostVersion } from '@roost/shared/version';
import { defineCommand, exitCodes } from '../command.ts';
import { toggle } from '../flags.ts';
import { print, printJson } from '../terminal/output.ts';

export const command = defineCommand({
  summary: "Print this program's version",
  flags: { json: toggle('print it as JSON') },
  examples: ['roost version'],
  async run(flags): Promise<number> {
    if (flags.json) printJson({ Version: roostVersion });
    else print([`Roost v${roostVersion}`]);
    return exitCodes.ok;
  },
});
