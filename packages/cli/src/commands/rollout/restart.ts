import type { WireChangeResponse } from '@roost/shared/wire/rollout';
import { connect } from '../../client/api.ts';
import { jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { changeCauseFlags, changeCauseOf } from '../../kubectl/flags.ts';
import { findNamedJobs, reportChange } from '../../kubectl/jobs.ts';

export const command = defineCommand({
  summary: "Replace a job's containers within its update limits, and resolve its tags again",
  args: '<resource...>',
  flags: { ...changeCauseFlags, ...serverFlags },
  examples: ['roost rollout restart deployment/web'],
  async run(flags, ...words): Promise<number> {
    const api = await connect(flags);
    for (const job of await findNamedJobs(api, words)) {
      const request = { ChangeCause: changeCauseOf(flags) };
      reportChange(job, 'restarted', await api.put<WireChangeResponse>(jobRoute(job, '/restart'), request));
    }
    return exitCodes.ok;
  },
});
