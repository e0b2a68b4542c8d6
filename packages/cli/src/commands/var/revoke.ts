import { defineCommand } from '../../command.ts';
import { grant, grantFlags } from '../../variables/grant.ts';

export const command = defineCommand({
  summary: 'Take a grant back from a job',
  args: '<job> <path>',
  flags: grantFlags,
  examples: ["roost var revoke web 'shared/*'"],
  run(flags, JobID, Path): Promise<number> {
    const outcome = `no longer have the grant of ${JSON.stringify(Path)}`;
    return grant(flags, '/grants/variables/revoke', { JobID, Path, From: flags.from }, outcome);
  },
});
