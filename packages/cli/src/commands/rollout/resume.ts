import { connect } from '../../client/api.ts';
import { jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { findNamedJobs } from '../../kubectl/jobs.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Carry on with a paused rollout, and roll out the changes that were held',
  args: '<resource...>',
  flags: serverFlags,
  examples: ['roost rollout resume deployment/web'],
  async run(flags, ...words): Promise<number> {
    const api = await connect(flags);
    for (const job of await findNamedJobs(api, words)) {
      await api.put(jobRoute(job, '/pause'), { Pause: false });
      print([`${job.label} resumed`]);
    }
    return exitCodes.ok;
  },
});
