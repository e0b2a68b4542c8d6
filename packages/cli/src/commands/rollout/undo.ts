import type { WireChangeResponse } from '@roost/shared/wire/rollout';
import { connect } from '../../client/api.ts';
import { jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { count } from '../../flags.ts';
import { findNamedJobs, reportChange } from '../../kubectl/jobs.ts';

export const command = defineCommand({
  summary: 'Go back to the previous revision, and keep the current count',
  args: '<resource...>',
  flags: { toRevision: count('number', 'go back to this revision instead'), ...serverFlags },
  examples: ['roost rollout undo deployment/web', 'roost rollout undo -to-revision 2 web'],
  async run(flags, ...words): Promise<number> {
    const api = await connect(flags);
    for (const job of await findNamedJobs(api, words)) {
      const response = await api.put<WireChangeResponse>(jobRoute(job, '/undo'), { ToRevision: flags.toRevision });
      const skipped = `skipped rollback (current template already matches revision ${response.Revision})`;
      reportChange(job, response.IsNewVersion ? 'rolled back' : skipped, response);
    }
    return exitCodes.ok;
  },
});
