import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { checkJob, jobFileFlags, loadJobFile } from '../../job-file.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Check a job file, without a server',
  args: '<file>',
  flags: { ...jobFileFlags, ...serverFlags },
  examples: ['roost job validate dns.nomad.hcl'],
  async run(flags, path): Promise<number> {
    await checkJob(await loadJobFile(path, flags), flags);
    print(['Job validation successful']);
    return exitCodes.ok;
  },
});
