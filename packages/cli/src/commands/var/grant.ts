import { defineCommand } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { grant, grantFlags } from '../../variables/grant.ts';

export const command = defineCommand({
  summary: 'Let a job read more variables',
  details: 'In the path, * stands for any text, slashes too.',
  args: '<job> <path>',
  flags: { write: toggle('let its tasks also store and delete them'), ...grantFlags },
  examples: ["roost var grant web 'shared/*'", 'roost var grant -from infra web certs/site'],
  run(flags, JobID, Path): Promise<number> {
    const outcome = `may now ${flags.write ? 'read and change' : 'read'} ${JSON.stringify(Path)}`;
    return grant(flags, '/grants/variables', { JobID, Path, From: flags.from, Write: flags.write }, outcome);
  },
});
