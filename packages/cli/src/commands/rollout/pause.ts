import { connect } from '../../client/api.ts';
import { jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { findNamedJobs } from '../../kubectl/jobs.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Halt a rollout, and hold every change but scaling until it is resumed',
  args: '<resource...>',
  flags: serverFlags,
  examples: ['roost rollout pause deployment/web'],
  async run(flags, ...words): Promise<number> {
    const api = await connect(flags);
    for (const job of await findNamedJobs(api, words)) {
      await api.put(jobRoute(job, '/pause'), { Pause: true });
      print([`${job.label} ${job.rollout.IsPaused ? 'is already paused' : 'paused'}`]);
    }
    return exitCodes.ok;
  },
});
