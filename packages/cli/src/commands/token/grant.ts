import { roles } from '@roost/shared/wire/token';
import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { choice, repeated, text } from '../../flags.ts';
import { grant } from '../../variables/grant.ts';

export const command = defineCommand({
  summary: "Give a role to the tokens of a job's tasks",
  details: `The role is one of ${roles.join(', ')}. Whoever may run that job can use it.`,
  args: '<job> <role>',
  flags: {
    in: repeated(text('namespace', "where the role holds, or * for all; by default the job's own")),
    ...serverFlags,
  },
  examples: ['roost token grant traefik read-only', "roost token grant -in '*' dashboard read-only"],
  run(flags, JobID, role): Promise<number> {
    const Role = choice('role', roles, '').parse(role, 'The second argument', undefined);
    const Namespaces = flags.in?.flatMap((each) => each.split(','));
    return grant(flags, '/grants/role', { JobID, Role, Namespaces }, `are now ${Role}`);
  },
});
